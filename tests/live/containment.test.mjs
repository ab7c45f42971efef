// One room's trouble, on the real daemon. How much its neighbours feel is in `make bench-pauses`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, constants, createReadStream, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { eventually, joinRoom, playFor, run, scratch, startDaemon, undo } from "./harness.mjs";
import { greet } from "./raw.mjs";

function gameWith(t, rules) {
  const game = {
    name: "orchard",
    traits: { tally: { fields: { count: 0 } } },
    commands: { go: { fields: { size: 0 } } },
  };
  return scratch(t, { "game.json": game, "rules.lua": rules });
}

const noisy = `game.system{ name = "noise", run = function(world)
  for line = 1, 20 do print(world.tick, line, ("x"):rep(900)) end
  error("failed in tick " .. world.tick)
end }
game.command("go", function(world) world:set(world, "tally", { count = world.tick }) end)`;

const crowd = (t, daemon) =>
  Promise.all(Array.from({ length: 12 }, (_, index) => joinRoom(t, daemon, { room: `r${index}` })));

test("a suspended rule is named in the log, the metrics and the inspector", async (t) => {
  const folder = gameWith(t, '\ngame.system{ name = "spin", run = function()\nwhile true do end end }');
  const daemon = await startDaemon(t, { games: [folder], admin: true });
  const player = await joinRoom(t, daemon);
  await eventually("the log's line", () =>
    /rules.lua:3: .*the system "spin".*suspended for 1 s\. game="orchard" room="main"/.test(daemon.log),
  );
  const series =
    'roomkeep_rule_suspended_seconds{game="orchard",room="main",rule="the system \\"spin\\"",at="rules.lua:2"}';
  await eventually("the metric", async () => (await daemon.metric(series)) > 0);
  const inspect = async () => (await fetch(`${daemon.adminUrl}/rooms/orchard/main`)).json();
  const shown = await eventually("the inspector's row", async () => (await inspect()).suspended[0]);
  assert.deepEqual([shown.rule, shown.at], ['the system "spin"', "rules.lua:2"]);
  assert.ok((await daemon.metric("roomkeep_rule_suspensions_total")) >= 1);
  assert.ok((await daemon.metric("roomkeep_budget_overruns_total")) >= 2);
  await playFor(player, 0.2);
});

test("a replay stops a storm of events at the same call as the daemon did", async (t) => {
  const rules = `local function flare(world)
    world:set(world, "tally", { count = (world:get("tally") or { count = 0 }).count + 1 })
    for each in world:each("player") do
      for _ = 1, 8 do world:respawnCharacter(each) end
    end
  end
  game.on("character.respawned", flare)
  game.command("go", flare)`;
  const recordings = join(scratch(t), "recordings");
  const daemon = await startDaemon(t, { games: [gameWith(t, rules)], flags: ["--record", recordings] });
  for (const room of ["first", "second"]) {
    const player = await joinRoom(t, daemon, { room });
    await player.send("go", {});
    await playFor(player, 0.1);
  }
  await daemon.stop();
  assert.match(daemon.log, /units of work.*room="second"/);
  const second = readdirSync(recordings).find((name) => name.includes("second"));
  const replay = await run(["replay", join(recordings, second)]);
  assert.equal(replay.code, 0, replay.stdout + replay.stderr);
});

test("what one room keeps in Lua's variables fails no call of another", async (t) => {
  const rules = `local hoard = {}
  game.command("go", function(world, _, payload)
    local texts = payload.size < 0 and hoard or {}
    for _ = 1, math.abs(payload.size) do texts[#texts + 1] = ("x"):rep(1 << 10):rep(1 << 10) end
    return #hoard
  end)`;
  const daemon = await startDaemon(t, { games: [gameWith(t, rules)] });
  const [hog, other] = [await joinRoom(t, daemon, { room: "hog" }), await joinRoom(t, daemon)];
  assert.equal(await hog.send("go", { size: -55 }), 55);
  assert.equal(await other.send("go", { size: 50 }), 55);
  await hog.send("go", { size: -30 });
  assert.equal(await other.send("go", { size: 50 }), 0);
  await eventually("the log's line", () => /rules.lua:2: .*over 64 MiB.*room="hog"/.test(daemon.log));
});

test("a busy host turns newcomers away and says that it is full, until its load has gone", async (t) => {
  const rules = `game.system{ name = "work", run = function(world)
    for _ in world:each("player") do for _ = 1, 2e5 do end end
  end }`;
  const daemon = await startDaemon(t, { games: [gameWith(t, rules)], admin: true });
  const readiness = () => fetch(`${daemon.url}/readyz`).then((answer) => answer.text());
  const peers = [];
  const knock = async (room) => {
    peers.push(await greet(t, daemon, { room }));
    return peers.at(-1).verdict;
  };
  await eventually("a newcomer turned away", async () => (await knock(`r${peers.length}`)) === "try-again");
  assert.equal((await peers.at(-1).closed()).reason, "try-again: the host is full");
  assert.match(await readiness(), /the host is full/);
  assert.equal((await fetch(`${daemon.url}/rooms/orchard`, { method: "POST" })).status, 503);
  assert.equal(await daemon.metric("roomkeep_full"), 1);

  peers[0].socket.destroy();
  const resumed = await greet(t, daemon, { room: "r0", token: peers[0].welcome.token });
  assert.equal(resumed.verdict, "welcome");

  for (const room of peers.keys()) await fetch(`${daemon.adminUrl}/rooms/orchard/r${room}/close`, { method: "POST" });
  await eventually("the host recovering", async () => !/full/.test(await readiness()), 90);
  assert.equal(await knock("r0"), "welcome");
});

test("a refusal reaches the page in the game's words", async (t) => {
  const folder = gameWith(t, 'game.command("go", function(world) world:refuse("Sold out") end)');
  const daemon = await startDaemon(t, { games: [folder], admin: true });
  const player = await joinRoom(t, daemon);
  await assert.rejects(player.send("go", {}), { code: "refused", message: "Sold out" });
  assert.equal(await daemon.metric("roomkeep_script_errors_total"), 0);
});

test("rooms that flood the log do not hide that the store is away", async (t) => {
  const daemon = await startDaemon(t, { games: [gameWith(t, noisy)] });
  const players = await crowd(t, daemon);
  await eventually("a flood", () => /the log is flooded/.test(daemon.log));
  daemon.limitFileSize(1);
  await players[0].send("go", {});
  await eventually("the store's line", () => /the store is away/.test(daemon.log));
  await eventually("a room being told of its own flood", () => /the room logs too much/.test(daemon.log));
});

test("a log that nobody reads holds nothing up, and keeps the host's own lines", async (t) => {
  const pipe = join(scratch(t), "log");
  execFileSync("mkfifo", [pipe]);
  const reader = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
  undo(t, () => closeSync(reader));
  const wrapper = ["sh", "-c", 'exec "$@" 2>"$0"', pipe];
  const daemon = await startDaemon(t, { games: [gameWith(t, noisy)], wrapper });
  const players = await crowd(t, daemon);
  await playFor(players[0], 5);
  daemon.limitFileSize(1);
  await players[0].send("go", {});
  await eventually("the host going unready", async () => (await fetch(`${daemon.url}/readyz`)).status === 503);

  let log = "";
  createReadStream(pipe, "utf8").on("data", (text) => (log += text));
  await eventually("the store's line", () => /the store is away/.test(log));
  assert.ok(log.indexOf("the store is away") > 65536, "the pipe was never full");
});
