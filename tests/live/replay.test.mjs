import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { eventually, joinRoom, orchard, rideOut, root, run, scratch, startDaemon } from "./harness.mjs";

const filesIn = (folder) =>
  readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));

async function pick(player) {
  await player.send("stand", { x: 10 });
  await eventually("a full stack", async () => (await player.send("count", {})).carried === 5);
  await player.send("stand", { x: 0 });
}

/** A copy of the orchard, and a function that edits its rules. */
function editableGame(t) {
  const folder = scratch(t);
  cpSync(orchard, folder, { recursive: true });
  const rules = join(folder, "rules.lua");
  const edit = (from, to) => writeFileSync(rules, readFileSync(rules, "utf8").replace(from, to));
  return { folder, edit };
}

/** The lines of --events or --player, as `{tick, what, ...details}`. */
const story = (stdout) =>
  [...stdout.matchAll(/^(\d+) (\S+) (\{.*)$/gm)].map(([, tick, what, details]) => ({
    ...JSON.parse(details),
    tick: Number(tick),
    what,
  }));

test("a recorded session", async (t) => {
  const folder = join(scratch(t), "recordings");
  const daemon = await startDaemon(t, { flags: ["--record", folder] });
  const [ann, ben] = [await joinRoom(t, daemon), await joinRoom(t, daemon)];
  ben.hold("move", { x: 0, y: 1 });
  await pick(ann);
  await ann.send("stand", { x: -10 });
  await eventually("the sale", async () => (await ann.send("count", {})).coins === 15);
  await pick(ann);
  await ann.leave();
  await pick(ben);
  assert.equal(await rideOut([ben], () => daemon.restart("SIGTERM")), 0);
  await ben.send("countDurably", {});
  await ben.leave();
  assert.equal(await daemon.stop(), 0);
  const [first, second, ...others] = filesIn(folder);

  await t.test("replays tick for tick, from a new room and from a hand-over", async () => {
    assert.deepEqual(others, []);
    assert.match(first, /orchard\.main\.\d{8}T\d{9}Z\.\d+\.replay$/);
    assert.equal(statSync(first).mode & 0o077, 0);
    const ranges = [];
    for (const file of [first, second]) {
      const { code, stdout, stderr } = await run(["replay", file]);
      assert.equal(code, 0, stderr);
      assert.match(stdout, /The room closed\.\n$/);
      ranges.push(/ticks (\d+) to (\d+) match/.exec(stdout).slice(1).map(Number));
    }
    assert.equal(ranges[0][0], 0);
    assert.equal(ranges[1][0], ranges[0][1]);
    assert.ok(!readFileSync(first).includes(ann.token));
  });

  await t.test("tells a player where her goods went", async () => {
    const lines = story((await run(["replay", first, "--player", ann.playerId])).stdout);
    assert.equal(lines.filter((line) => line.what === "join").length, 1);
    assert.equal(lines.filter((line) => line.topic === "cargo.moved").length, 15);
    const { what, goods, was } = lines.at(-1);
    assert.deepEqual([what, goods, was], ["carries", 0, 5]);
    assert.equal(lines.findLast((line) => line.what === "leave").tick + 1, lines.at(-1).tick);
  });

  const events = story((await run(["replay", first, "--events"])).stdout);
  const stood = events.find((line) => line.what === "command" && line.value.x === -10);

  await t.test("dumps any tick", async () => {
    const dump = async (tick) => (await run(["replay", first, "--dump", `${tick}`])).stdout;
    const atShop = (text) => JSON.stringify(JSON.parse(text)).split('"x":-10,').length - 1;
    assert.equal(atShop(await dump(stood.tick)), atShop(await dump(stood.tick - 1)) + 1);
    assert.equal(atShop(await dump(0)), 1);
  });

  await t.test("names the first tick that another game plays differently", async (t) => {
    const game = editableGame(t);
    game.edit("world:addCoins(event.from, 3)", "world:addCoins(event.from, 4)");
    const sale = events.find((line) => line.topic === "cargo.moved" && line.tick >= stood.tick);
    const { code, stderr } = await run(["replay", first, "--game", game.folder]);
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`tick ${sale.tick} is the first that differs`));
  });

  await t.test("replays up to a cut, and names any other fault", async (t) => {
    const bytes = readFileSync(first);
    const flipped = Buffer.from(bytes);
    flipped[bytes.length - 2] ^= 1;
    const files = scratch(t, {
      cut: bytes.subarray(0, -3),
      stump: bytes.subarray(0, 40),
      flipped,
      text: "dear diary",
    });
    for (const [args, code, words] of [
      [[join(files, "cut")], 0, /match\.\nThe recording is cut short/],
      [[join(files, "stump")], 1, /lacks the room's opening/],
      [[join(files, "flipped")], 1, /cannot be read from byte \d+: .*damaged/],
      [[join(files, "text")], 1, /is not a recording/],
      [[join(files, "absent")], 1, /cannot read .*absent/],
      [[files], 1, /cannot read .*directory/],
      [[first, "--dump", "99999999"], 1, /has no tick 99999999: it runs from 0 to/],
      [[first, "--dump", "soon"], 2, /takes a tick's number/],
      [[first, "--player", "nobody"], 1, /"nobody" does not join/],
    ]) {
      const result = await run(["replay", ...args]);
      assert.match(result.stdout + result.stderr, words);
      assert.equal(result.code, code);
    }
  });
});

test("a recording follows reloaded rules, and outlives a kill", async (t) => {
  const [folder, game] = [scratch(t), editableGame(t)];
  const daemon = await startDaemon(t, { games: [game.folder], flags: ["--record", folder, "--dev"] });
  const ann = await joinRoom(t, daemon);
  game.edit("x = payload.x,", "x = payload.x + 1,");
  await eventually("the new rules", async () => {
    await ann.send("stand", { x: 2 });
    return ann.character.get("transform").x === 3;
  });
  await ann.send("stand", { x: 4 });
  const replay = () => run(["replay", filesIn(folder)[0], "--events"]);
  await eventually("the command on disk", async () => (await replay()).stdout.includes('{"x":4}'));
  await daemon.stop("SIGKILL");
  const { code, stdout, stderr } = await replay();
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^\d+ reload /m);
  assert.match(stdout, /its host died/);
});

test("a recording that cannot be written stops, and play goes on", async (t) => {
  const folder = join(scratch(t), "recordings");
  const daemon = await startDaemon(t, { flags: ["--record", folder] });
  rmSync(folder, { recursive: true });
  const ann = await joinRoom(t, daemon);
  await eventually("the warning", () => /the recording \S+ has stopped/.test(daemon.log));
  await pick(ann);
});

test("serve refuses a folder that it cannot record into", async (t) => {
  const folder = scratch(t, { taken: "a file" });
  const flags = ["--store", join(folder, "db"), "--listen", "127.0.0.1:0"];
  const { code, stderr } = await run(["serve", orchard, ...flags, "--record", join(folder, "taken")]);
  assert.equal(code, 1);
  assert.match(stderr, /cannot record into .*taken/);
});

test("shots that looked back replay with the same hits", async (t) => {
  const folder = join(scratch(t), "recordings");
  const games = [join(root, "tests/client/range")];
  const daemon = await startDaemon(t, { games, flags: ["--record", folder] });
  const [ann, ben] = [await joinRoom(t, daemon, { game: "range" }), await joinRoom(t, daemon, { game: "range" })];
  await ben.send("place", { x: 4 });
  ben.hold("move", { x: 0.2, y: 0 });
  let hits = 0;
  ann.on("projectile.hit", () => hits++);
  ann.hold("aim", { x: 1, y: 0 });
  await eventually("a hit", async () => {
    ann.press("throw");
    await ann.send("read");
    return hits > 0;
  });
  await Promise.all([ann.leave(), ben.leave()]);
  assert.equal(await daemon.stop(), 0);
  const { code, stdout, stderr } = await run(["replay", filesIn(folder)[0], "--player", ann.playerId]);
  assert.equal(code, 0, stderr);
  const lines = story(stdout);
  assert.ok(lines.some(({ what, seconds }) => what === "delay" && seconds > 0));
  assert.ok(lines.some(({ topic }) => topic === "projectile.hit"));
});
