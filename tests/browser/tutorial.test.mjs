// Follows docs/tutorial.md word for word, with nothing but an installed program, and plays the result.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { eventually, program, root, scratch, undo } from "../live/harness.mjs";
import { expectDrawn, expectOn, openPage, phone, ready, walkTo } from "./browser.mjs";

/** Each fenced block, with the file that the text before it named last. */
function* steps(markdown) {
  let file;
  for (const [, prose, language, body] of markdown.matchAll(/([^]*?)^```(\w+)\n([^]*?)^```$/gm)) {
    file = [...prose.matchAll(/`([\w/]+\.(?:json|lua|js))`/g)].at(-1)?.[1] ?? file;
    yield { language, body, file };
  }
}

function applyDiff(path, diff) {
  const without = (mark) => diff.replace(new RegExp(`^[${mark}].*\n`, "gm"), "").replace(/^./gm, "");
  const parts = readFileSync(path, "utf8").split(without("+"));
  assert.equal(parts.length, 2, `${path} must have one place for\n${diff}`);
  writeFileSync(path, parts.join(without("-")));
}

class Terminal {
  constructor(t) {
    const bin = scratch(t);
    copyFileSync(program, join(bin, "roomkeep"));
    this.t = t;
    this.cwd = scratch(t);
    this.env = { ...process.env, PATH: bin + delimiter + process.env.PATH, ROOMKEEP_LISTEN: "127.0.0.1:0" };
  }

  async type(command, shown) {
    if (command.startsWith("cd ")) return void (this.cwd = join(this.cwd, command.slice(3)));
    if (command.includes(" serve ")) return this.#serve(command, shown);
    const { status, stdout, stderr } = spawnSync(command, {
      cwd: this.cwd,
      env: this.env,
      shell: true,
      encoding: "utf8",
    });
    assert.ok((stderr + stdout).includes(shown), `${command} printed\n${stderr}${stdout}`);
    assert.equal(status, shown.includes("Did you mean") ? 1 : 0, `${command}: ${stderr}${stdout}`);
  }

  async #serve(command, shown) {
    const child = spawn(`exec ${command}`, {
      cwd: this.cwd,
      env: this.env,
      shell: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const closed = once(child, "close");
    undo(this.t, () => child.kill() && closed);
    let printed = "";
    child.stdout.on("data", (text) => (printed += text));
    const portless = (text) => text.replace(/:\d+/, "");
    await eventually(shown, () => portless(printed).includes(portless(shown)));
    this.url = /http:\S+/.exec(printed)[0];
  }
}

test("the tutorial ends in a tested game that two browsers play", async (t) => {
  const terminal = new Terminal(t);
  for (const { language, body, file } of steps(readFileSync(join(root, "docs/tutorial.md"), "utf8"))) {
    if (language === "console")
      for (const [, command, shown] of body.matchAll(/^\$ (.*)\n((?:[^$\n].*\n)*)/gm))
        await terminal.type(command, shown.trim());
    else if (language === "diff") applyDiff(join(terminal.cwd, file), body);
    else appendFileSync(join(terminal.cwd, file), body);
  }

  const ann = await openPage(t, terminal.url);
  const bob = await openPage(t, terminal.url, phone);
  await Promise.all([ann, bob].map(ready));
  await walkTo(ann, -3, 0);
  await expectOn(ann, () => window.view.room.character.get("carrier").items.length >= 2, true);
  await walkTo(ann, -2, -3);
  await expectOn(bob, () => window.view.goodsOn("rack").some(({ model }) => model === "pie"), true);
  await walkTo(bob, 2, -3);
  await expectDrawn(ann, "rack", {});
  await walkTo(bob, 4, -1);
  await expectOn(bob, () => window.view.room.character.get("wallet").coins >= 5, true);
});
