import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, root, run, scratch, startDaemon } from "../live/harness.mjs";

const benchGame = join(root, "tests/bench/game");
const urlOf = (daemon, game) => `ws://127.0.0.1:${daemon.port}/rooms/${game}`;
const bench = (url, flags, ...more) => run(["bench", url, ...flags.split(" "), ...more]);
const summaryOf = ({ stdout }) => JSON.parse(stdout.trim().split("\n").at(-1));

test("bots fill rooms to the game's size, move goods, and give their seats back", async (t) => {
  const daemon = await startDaemon(t, { games: [benchGame], admin: true });
  const flags = "--players 10 --seconds 4 --warmup 0 --rest 0.2 --json";
  const running = bench(urlOf(daemon, "bench"), flags);
  await eventually("ten players", async () => (await daemon.metric("roomkeep_players")) === 10);
  assert.equal(await daemon.metric("roomkeep_rooms"), 2);
  const result = await running;
  assert.equal(result.code, 0, result.stderr);
  const summary = summaryOf(result);
  assert.deepEqual([summary.players, summary.lost], [10, 0]);
  for (const rate of ["ticks", "updates", "moves", "bytesDown"]) assert.ok(summary[rate] > 0, rate);
  await eventually("no players", async () => (await daemon.metric("roomkeep_players")) === 0);
});

test("bots press stations that need it, and sign their tokens for a closed server", async (t) => {
  const station = { direction: "to-carrier", activation: "interact" };
  const folder = scratch(t, {
    secret: "a secret that is long enough to be advised",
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
  const daemon = await startDaemon(t, { games, flags: ["--no-guests", ...secret] });
  const flags = "--players 2 --seconds 3 --warmup 0 --json";

  const asGuests = await bench(urlOf(daemon, "well"), flags);
  assert.equal(asGuests.code, 1);
  assert.match(asGuests.stderr, /^cannot join .*bad-token/);
  const signed = await bench(urlOf(daemon, "well"), flags, ...secret);
  assert.equal(signed.code, 0, signed.stderr);
  assert.ok(summaryOf(signed).moves > 0);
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
