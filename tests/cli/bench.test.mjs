import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, joinRoom, playFor, root, run, scratch, start, startDaemon } from "../live/harness.mjs";
import { signToken } from "../live/raw.mjs";

const benchGame = join(root, "tests/bench/game");
const urlOf = (daemon, game) => `ws://127.0.0.1:${daemon.port}/rooms/${game}`;
const bench = (url, flags, ...more) => run(["bench", url, ...flags.split(" "), ...more]);
const summaryOf = ({ stdout }) => JSON.parse(stdout.trim().split("\n").at(-1));

/** Starts bots that play until `finish` has watched them move goods. It returns their summary. */
function startBots(t, daemon, game, flags) {
  const bots = start(t, ["bench", urlOf(daemon, game), "--seconds", "600", "--warmup", "0", "--json", ...flags]);
  async function finish(options) {
    const { id } = await eventually("a room with a free seat", async () => {
      const { rooms } = await (await fetch(`${daemon.url}/rooms/${game}`)).json();
      return rooms.findLast(({ players, maxPlayers }) => players > 0 && players < maxPlayers);
    });
    const watcher = await joinRoom(t, daemon, { game, room: id, predict: false, ...options });
    let moves = 0;
    watcher.on("cargo.moved", ({ from, to }) => (moves += ![from, to].includes(watcher.character)));
    await eventually("goods moving", () => moves >= 3);
    await playFor(watcher, 1);
    await watcher.leave();
    bots.child.kill("SIGINT");
    assert.equal(await bots.exit, 0, bots.stderr);
    return summaryOf(bots);
  }
  return { finish };
}

const seated = (daemon, count) =>
  eventually(`${count} players`, async () => (await daemon.metric("roomkeep_players")) === count);

test("bots fill rooms to the game's size, move goods, and give their seats back", async (t) => {
  const daemon = await startDaemon(t, { games: [benchGame], admin: true });
  const bots = startBots(t, daemon, "bench", ["--players", "10", "--rest", "0.2"]);
  await seated(daemon, 10);
  assert.equal(await daemon.metric("roomkeep_rooms"), 2);
  const summary = await bots.finish();
  assert.deepEqual([summary.players, summary.lost], [10, 0]);
  for (const rate of ["ticks", "updates", "moves", "bytesDown"]) assert.ok(summary[rate] > 0, rate);
  await seated(daemon, 0);
});

test("bots stop by themselves when their time is up", async (t) => {
  const result = await bench(urlOf(await startDaemon(t), "orchard"), "--players 2 --seconds 0.2 --warmup 0 --json");
  assert.equal(result.code, 0, result.stderr);
  assert.ok(summaryOf(result).seconds >= 0.2);
});

test("bots press stations that need it, and sign their tokens for a closed server", async (t) => {
  const station = { direction: "to-carrier", activation: "interact" };
  const key = "a secret that is long enough to be advised";
  const folder = scratch(t, {
    secret: key,
    "well/game.json": {
      name: "well",
      carrying: { kinds: [{ name: "pail" }], capacity: 1000 },
      spawns: [{ id: "well", kind: "well", at: [1, 0, 0], components: { cargoStation: station } }],
    },
    "well/rules.lua": `game.system{ name = "fill", run = function(world)
      if world:countCargo("well") == 0 then world:addCargo("well", { cargo = "pail" }) end
    end }`,
  });
  const secret = ["--secret-file", join(folder, "secret")];
  const games = [join(folder, "well")];
  const daemon = await startDaemon(t, { games, flags: ["--no-guests", ...secret], admin: true });

  const asGuests = await bench(urlOf(daemon, "well"), "--players 2");
  assert.equal(asGuests.code, 1);
  assert.match(asGuests.stderr, /^cannot join .*bad-token/);
  const bots = startBots(t, daemon, "well", ["--players", "2", "--rest", "0.5", ...secret]);
  await seated(daemon, 2);
  assert.ok((await bots.finish({ token: signToken(key, { sub: "watcher" }) })).moves > 0);
});

test("bots that lose their server say so, with what they had measured", async (t) => {
  const daemon = await startDaemon(t, { admin: true });
  const running = bench(urlOf(daemon, "orchard"), "--players 3 --seconds 600 --warmup 0");
  await eventually("inputs from three players", async () => {
    const players = await daemon.metric("roomkeep_players");
    return players === 3 && (await daemon.metric("roomkeep_received_bytes_total")) > 2000;
  });
  await daemon.stop();
  const { code, stdout, stderr } = await running;
  assert.equal(code, 1);
  assert.match(stdout, /3 were lost/);
  assert.match(stderr, /3 of 3 bots lost their connection.*restarting/);

  const refused = await bench(urlOf(daemon, "orchard"), "--players 3");
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /^cannot join .*connection refused$/m);
});

test("a game that is not there, and an address of the wrong form, are named", async (t) => {
  const missing = await bench(urlOf(await startDaemon(t), "nothing"), "--players 50");
  assert.equal(missing.code, 1);
  assert.match(missing.stderr, /^cannot join .*no-such-game/m);
  const wrong = ["ws://", "ws:///rooms/a", "ws://127.0.0.1/a", "wss://127.0.0.1/rooms/a", "127.0.0.1"];
  for (const url of wrong) {
    const { code, stderr } = await bench(url, "--players 1");
    assert.equal(code, 2, url);
    assert.match(stderr, /ws:\/\//);
  }
});
