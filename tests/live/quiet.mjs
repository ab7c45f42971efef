// Rooms that are left alone and then joined. `make test` leaves them for seconds, and the soak for an hour.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { eventually, joinRoom, playFor, scratch, startDaemon } from "./harness.mjs";

const HALL = {
  "game.json": {
    name: "hall",
    room: { checkpointSeconds: 0.2 },
    traits: { sign: { fields: { text: "" } } },
    commands: {
      write: { fields: { text: "" }, durable: true },
      writeLater: { fields: { text: "", seconds: 0 }, durable: true },
      clock: {},
    },
    spawns: [
      { id: "board", kind: "board", at: [0, 0, 9], components: { sign: {} } },
      { id: "candle", kind: "candle", at: [9, 0, 9] },
    ],
  },
  "rules.lua": `
    game.command("write", function(world, _, sign) world:set("board", "sign", sign) end)
    game.command("writeLater", function(world, _, order) world:after(order.seconds, "write", order.text) end)
    game.timer("write", function(world, text)
      world:set("board", "sign", { text = text })
      world:destroy("candle")
    end)
    game.command("clock", function(world) return { tick = world.tick, secondsAway = world.secondsAway } end)`,
};

const startHall = (t) => startDaemon(t, { games: [scratch(t, HALL)], admin: true });
const enter = (t, daemon, options) => joinRoom(t, daemon, { game: "hall", ...options });
const sights = (player) => [player.find("board").get("sign").text, player.find("candle") !== undefined];

/** The newcomer's first frame is of now, and the deltas that follow build on it. */
async function assertPlays(newcomer, notBefore) {
  assert.ok(newcomer.tick >= notBefore, `she was welcomed to tick ${newcomer.tick}, after ${notBefore}`);
  const { x } = newcomer.character.get("transform");
  await eventually("prediction", () => newcomer.predicting);
  newcomer.hold("move", { x: 1, y: 0 });
  await eventually("her walk", () => newcomer.character.get("transform").x > x + 1);
  await newcomer.send("write", { text: "hello" });
  assert.equal(sights(newcomer)[0], "hello");
}

export function describeQuietRooms(seconds) {
  describe(`a join after ${seconds} quiet seconds`, { concurrency: true }, () => {
    test("gets the last change, from a room that has since sent heartbeats and saved nothing", async (t) => {
      const daemon = await startHall(t);
      const ann = await enter(t, daemon);
      const statuses = [];
      ann.on("status", (status) => statuses.push(status));
      await ann.send("write", { text: "yesterday" });
      await (await enter(t, daemon)).leave(); // Whatever a welcome leaves behind is now out of date.
      await ann.send("write", { text: "today" });
      const saves = () => daemon.metric("roomkeep_checkpoints_total");
      const before = { saves: await saves(), bytes: ann.stats.bytesIn, tick: ann.tick };

      await playFor(ann, seconds);
      const [bytes, ticks] = [ann.stats.bytesIn - before.bytes, ann.tick - before.tick];
      t.diagnostic(`${ticks} ticks passed, and she was sent ${bytes} bytes`);
      assert.equal(await saves(), before.saves);
      assert.ok(ticks > 0 && bytes <= 16 * (ticks / ann.tickRate + 2), `${bytes} bytes in ${ticks} ticks`);

      const { tick } = await ann.send("clock");
      const ben = await enter(t, daemon);
      assert.deepEqual(sights(ben), ["today", true]);
      assert.equal(ben.find(ann.character.id).get("player").connected, true);
      await assertPlays(ben, tick);
      await eventually("the first player seeing it", () => sights(ann)[0] === "hello");
      assert.deepEqual(statuses, []);
    });

    test("gets what a timer changed meanwhile", async (t) => {
      const daemon = await startHall(t);
      const ann = await enter(t, daemon);
      await ann.send("write", { text: "yesterday" });
      await ann.send("writeLater", { text: "today", seconds: seconds / 2 });

      await playFor(ann, seconds);
      const notBefore = ann.tick;
      const ben = await enter(t, daemon);
      assert.deepEqual(sights(ben), ["today", false]);
      await assertPlays(ben, notBefore);
    });

    test("gets the saved room, and how long it was closed, if everyone had left", async (t) => {
      const daemon = await startHall(t);
      const ann = await enter(t, daemon);
      await ann.send("write", { text: "today" });
      const [{ tick }, leftMs] = [ann, Date.now()];
      await ann.leave();
      await eventually("the room closing", async () => (await daemon.metric("roomkeep_rooms")) === 0);

      await playFor(await enter(t, daemon, { room: "next-door" }), seconds);
      const back = await enter(t, daemon, { token: ann.token });
      assert.deepEqual([back.playerId, ...sights(back)], [ann.playerId, "today", true]);
      const { secondsAway } = await back.send("clock");
      assert.ok(secondsAway > seconds - 1 && secondsAway < (Date.now() - leftMs) / 1000 + 1, `${secondsAway} s`);
      await assertPlays(back, tick);
    });
  });
}
