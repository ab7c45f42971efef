import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, joinRoom, root, run, scratch, startDaemon } from "../live/harness.mjs";

const shell = (command, args, options) =>
  execFileSync(command, args, { cwd: root, encoding: "utf8", stdio: "pipe", ...options });
const read = (...path) => readFileSync(join(...path), "utf8");

/** Starts what is installed under `prefix`, from a folder that has nothing of the checkout. */
async function assertServes(t, prefix) {
  const daemon = await startDaemon(t, {
    wrapper: ["sh", "-c", 'cd / && shift && exec "$0" "$@"', join(prefix, "bin/roomkeep")],
    games: [join(prefix, "share/roomkeep/games")],
  });
  for (const path of ["play/juice-yard/", "roomkeep/view.js", "roomkeep/predict.wasm"]) {
    assert.equal((await fetch(`${daemon.url}/${path}`)).status, 200, path);
  }
  const player = await joinRoom(t, daemon, { game: "juice-yard" });
  assert.equal(player.character.get("wallet").coins, 0);
  // The checkout's path alone proves nothing: it may be /roomkeep, which is also a route.
  const program = readFileSync(join(prefix, "bin/roomkeep"));
  for (const folder of ["base", "build", "client", "saves", "schema", "server"]) {
    assert.ok(!program.includes(join(root, folder, "/")), `the program names the checkout's ${folder}/`);
  }
  return daemon;
}

test("make install", async (t) => {
  const prefix = scratch(t);
  shell("make", ["install", `PREFIX=${prefix}`]);
  const units = join(prefix, "lib/systemd/system");
  const daemon = await assertServes(t, prefix);

  await t.test("has a man page with every command and flag, and no warning", async () => {
    const args = ["--warnings", "-l", join(prefix, "share/man/man1/roomkeep.1")];
    const env = { ...process.env, MANWIDTH: "200", LC_ALL: "C" };
    const { stdout, stderr } = spawnSync("man", args, { encoding: "utf8", env });
    assert.equal(stderr, "");
    const flags = (await run(["serve", "--help"])).stdout.match(/^ {2}--[a-z-]+/gm);
    for (const words of ["roomkeep backup", "roomkeep bench", ...flags]) assert.ok(stdout.includes(words), words);
  });

  await t.test("has units that systemd accepts without a remark", () => {
    const paths = readdirSync(units).map((name) => join(units, name.replace("@", "@7421")));
    const verdict = spawnSync("systemd-analyze", ["verify", "--man=no", ...paths], { encoding: "utf8" });
    assert.equal(verdict.status, 0, verdict.stderr);
    assert.doesNotMatch(verdict.stderr, /roomkeep/);
  });

  await t.test("has units that reload with no program but the shell", async () => {
    const reloads = () => daemon.log.match(/(?<!not )reloaded: /g)?.length ?? 0;
    for (const name of ["roomkeep.service", "roomkeep@.service"]) {
      const [, line] = /^ExecReload=(.*)$/m.exec(read(units, name));
      const before = reloads();
      shell("/bin/sh", ["-c", line.replace("${MAINPID}", daemon.pid)], { env: { PATH: "/nonexistent" } });
      await eventually("the reload", () => reloads() > before);
    }
  });

  await t.test("has services that systemd rates as well confined", () => {
    for (const name of ["roomkeep.service", "roomkeep-backup.service"]) {
      shell("systemd-analyze", ["security", "--offline=true", "--threshold=20", join(units, name)]);
    }
  });

  await t.test("suggests only settings that serve has", async () => {
    const help = (await run(["serve", "--help"])).stdout;
    const text = read(prefix, "etc/roomkeep/roomkeep.env") + read(root, "deploy/compose.yaml") + read(root, "deploy/Dockerfile");
    for (const [, name] of text.matchAll(/ROOMKEEP_([A-Z_]+)/g)) {
      assert.ok(help.includes(`--${name.toLowerCase().replaceAll("_", "-")} `), name);
    }
  });

  await t.test("backs up a live store, and keeps the newest copies", async (t) => {
    const folder = scratch(t);
    const env = { PATH: `${prefix}/bin:${process.env.PATH}`, ROOMKEEP_STORE: daemon.store };
    const rotate = () => shell(join(prefix, "share/roomkeep/rotate-backups"), [folder, "2"], { env });
    const dump = async (store) => (await run(["dump", "--store", store])).stdout;
    await eventually("the room's first checkpoint", async () => (await dump(daemon.store)).includes("juice-yard"));
    rotate();
    const [oldest] = readdirSync(folder);
    rotate();
    rotate();
    const kept = readdirSync(folder);
    assert.equal(kept.length, 2);
    assert.ok(!kept.includes(oldest));
    assert.match(await dump(join(folder, kept[1])), /juice-yard/);
  });

  await t.test("keeps an operator's settings, through an upgrade and an uninstall", () => {
    const settings = join(prefix, "etc/roomkeep/roomkeep.env");
    writeFileSync(settings, "GAMES=/srv/mine\n");
    shell("make", ["install", `PREFIX=${prefix}`]);
    shell("make", ["uninstall", `PREFIX=${prefix}`]);
    assert.equal(shell("find", [prefix, "-type", "f"]), `${settings}\n`);
    assert.equal(read(settings), "GAMES=/srv/mine\n");
  });
});

test("make deb gives a package that names its libraries and serves a game", async (t) => {
  const folder = scratch(t);
  shell("make", ["deb", `DEB_FOLDER=${folder}`]);
  const deb = join(folder, readdirSync(folder)[0]);
  assert.match(shell("dpkg-deb", ["--field", deb, "Depends"]), /libuv1.*/);
  shell("dpkg-deb", ["--extract", deb, join(folder, "tree")]);
  assert.ok(existsSync(join(folder, "tree/usr/share/man/man1/roomkeep.1.gz")));
  assert.match(read(folder, "tree/usr/lib/systemd/system/roomkeep.service"), /=\/usr\/bin\/roomkeep serve/);
  await assertServes(t, join(folder, "tree/usr"));
});
