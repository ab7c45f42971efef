import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { run, scratch } from "../live/harness.mjs";

const nameIn = (folder) => JSON.parse(readFileSync(join(folder, "game.json"), "utf8")).name;

test("a new game passes check with no warning, and its own test", async (t) => {
  const folder = join(scratch(t), "games", "Ann's  first game");
  assert.equal((await run(["new", `${folder}/`])).code, 0);
  assert.equal(nameIn(folder), "Ann-s-first-game");
  assert.equal((await run(["check", "--strict", folder])).code, 0);
  assert.match((await run(["test", folder])).stdout, /1 passed, 0 failed/);
});

test("a folder whose name cannot be a game's still gets a game", async (t) => {
  for (const [given, name] of [
    ["果樹園", "my-game"],
    ["a".repeat(100), "a".repeat(63)],
  ]) {
    const folder = join(scratch(t), given);
    assert.equal((await run(["new", folder])).code, 0);
    assert.equal(nameIn(folder), name);
  }
});

test("a new repository is empty enough, and keeps its hidden files", async (t) => {
  const cwd = join(scratch(t, { "pond/.gitignore": "mine", "pond/.git/HEAD": "" }), "pond");
  assert.equal((await run(["new", "."], { cwd })).code, 0);
  assert.deepEqual([nameIn(cwd), readFileSync(join(cwd, ".gitignore"), "utf8")], ["pond", "mine"]);
});

test("a folder that holds work is left alone", async (t) => {
  const folder = scratch(t, { "rules.lua": "-- mine" });
  const { code, stderr } = await run(["new", folder]);
  assert.deepEqual([code, readdirSync(folder)], [1, ["rules.lua"]]);
  assert.match(stderr, /already holds "rules\.lua"/);
  assert.match((await run(["new", join(folder, "rules.lua")])).stderr, /Not a directory/);
});
