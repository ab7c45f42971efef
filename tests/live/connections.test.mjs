import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { eventually, fillHands, joinRoom, startDaemon, WebSocket } from "./harness.mjs";
import { carryAsRaw, closeFrame, greet, messageFrame } from "./raw.mjs";

const LEAVE = 10;
const crowd = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const read = async (url, options) => (await fetch(url, options)).json();

test("joins at the same moment make one room, and fill its seats exactly", async (t) => {
  const daemon = await startDaemon(t, { admin: true });
  const verdicts = (await crowd(30, () => greet(t, daemon))).map((peer) => peer.verdict).sort();
  assert.deepEqual(verdicts, [...Array(26).fill("room-full"), ...Array(4).fill("welcome")]);
  const { rooms } = await read(`${daemon.adminUrl}/rooms`);
  assert.deepEqual(
    rooms.map((room) => room.players.length),
    [4],
  );
});

test("a resume beside the old socket succeeds, and that one's end changes nothing", async (t) => {
  const daemon = await startDaemon(t, { admin: true });
  const watcher = await joinRoom(t, daemon);
  const endings = [
    (old) => old.socket.resetAndDestroy(),
    (old) => old.socket.end(Buffer.concat([messageFrame(LEAVE), closeFrame(1000)])),
  ];
  for (const end of endings) {
    const { tab: old, her } = await carryAsRaw(t, daemon, watcher, { session: 1 });
    old.socket.pause();
    const next = await greet(t, daemon, { token: old.welcome.token, session: 1, resume: true });
    assert.equal(next.welcome.character, old.welcome.character);
    end(old);
    old.socket.resume();
    await eventually("the old socket's end", () => old.ended);
    const { recovery } = await watcher.send("countDurably");
    assert.deepEqual([recovery, her.get("carrier").items.length, her.get("player").connected], [0, 5, true]);
  }
  assert.equal(await daemon.metric("roomkeep_players"), 3);
});

test("a tab that was offline while she opened another does not take her back", async (t) => {
  const daemon = await startDaemon(t);
  const { token } = (await greet(t, daemon, { session: 1 })).welcome;
  const second = await joinRoom(t, daemon, { token });
  assert.equal((await greet(t, daemon, { token, session: 1, resume: true })).verdict, "replaced");
  assert.equal((await second.send("count")).pears, 200);
});

test("a second tab takes the character with its stack, and the first stops", async (t) => {
  const daemon = await startDaemon(t);
  const first = await joinRoom(t, daemon);
  await fillHands(first);
  const { id } = first.character;
  const second = await joinRoom(t, daemon, { token: first.token });
  await eventually("the first tab closing", () => first.status === "closed");
  assert.deepEqual([first.closeCode, second.character.id], ["replaced", id]);
  assert.equal((await second.send("count", {})).carried, 5);
});

test("a join that races a room's closing gets the saved room", async (t) => {
  const daemon = await startDaemon(t, { flags: ["--empty-seconds", "0"], admin: true });
  const none = (series) => eventually(`no ${series}`, async () => (await daemon.metric(series)) === 0);
  // The next join comes at once, when her seat is gone, when her leave is committed, or after the close.
  const cues = [undefined, "roomkeep_players", "roomkeep_checkpoint_age_seconds", "roomkeep_rooms"];
  for (const [round, cue] of [...cues, ...cues].entries()) {
    const player = await joinRoom(t, daemon);
    const before = await player.send("count", {});
    assert.deepEqual([before.pears, before.numbers, before.recovery], [200, 200, round * 5]);
    await fillHands(player);
    await player.leave();
    if (cue) await none(cue);
  }
});

test("a join waits for a closing room's last checkpoint, however long that takes", async (t) => {
  const daemon = await startDaemon(t, { admin: true });
  const first = await joinRoom(t, daemon);
  daemon.limitFileSize(1);
  await fillHands(first);
  await fetch(`${daemon.adminUrl}/rooms/orchard/main/close`, { method: "POST" });
  let [greeted, settled] = [false, false];
  class Watched extends WebSocket {
    send(bytes) {
      super.send(bytes, () => (greeted = true));
    }
  }
  const joining = joinRoom(t, daemon, { WebSocket: Watched }).finally(() => (settled = true));
  await eventually("her hello", () => greeted);
  const failures = () => daemon.metric("roomkeep_checkpoint_failures_total");
  const before = await failures();
  await eventually("the checkpoint failing twice more", async () => (await failures()) >= before + 2);
  assert.equal(settled, false);

  daemon.limitFileSize("unlimited");
  const { pears, numbers, recovery } = await (await joining).send("count");
  assert.deepEqual([pears, numbers, recovery], [200, 200, 5]);
});

test("quick join passes over a room whose save is damaged", async (t) => {
  const daemon = await startDaemon(t);
  const quickJoin = () => read(`${daemon.url}/rooms/orchard`, { method: "POST" });
  await (await joinRoom(t, daemon, await quickJoin())).leave();
  await daemon.stop();
  execFileSync("sqlite3", [daemon.store, "UPDATE rooms SET record = x'00010203'"]);
  await daemon.start();
  assert.equal((await greet(t, daemon, await quickJoin())).verdict, "damaged");
  assert.equal((await greet(t, daemon, await quickJoin())).verdict, "welcome");
});

test("quick join fills a room before it starts another, and the list shows them", async (t) => {
  const daemon = await startDaemon(t);
  const lobby = `${daemon.url}/rooms/orchard`;
  const picks = await crowd(6, () => read(lobby, { method: "POST" }));
  const peers = await crowd(6, (index) => greet(t, daemon, picks[index]));
  assert.deepEqual(new Set(peers.map((peer) => peer.verdict)), new Set(["welcome"]));
  const { rooms } = await read(lobby);
  assert.deepEqual(
    rooms.map(({ players, maxPlayers }) => `${players} of ${maxPlayers}`),
    ["4 of 4", "2 of 4"],
  );
  assert.deepEqual(await read(lobby, { method: "POST" }), { room: rooms[1].id });
});

test("an unknown game and an impossible room are refused by name", async (t) => {
  const daemon = await startDaemon(t);
  await assert.rejects(joinRoom(t, daemon, { game: "other" }), { code: "no-such-game" });
  for (const room of ["", "a.b", "a/b", "%C3%A9", "r".repeat(65)]) {
    assert.equal((await greet(t, daemon, { room })).verdict, "no-such-game", room);
  }
  assert.equal((await greet(t, daemon, { room: "r".repeat(64) })).verdict, "welcome");
});
