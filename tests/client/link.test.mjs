// The library's connection and commands, against a scripted room on a simulated clock.
import assert from "node:assert/strict";
import test from "node:test";
import { dial, scripted } from "./script.mjs";

const [COMMAND, REPLY, REFUSAL, EVENT] = [7, 5, 6, 4];
const commandsOf = (socket) => socket.sent.filter(([type]) => type === COMMAND);

async function gapsBetweenAttempts(count) {
  const { clock, sockets } = await scripted();
  while (sockets.length <= count) {
    const failed = sockets.at(-1);
    failed.failedMs = clock.now();
    failed.fire("error");
    while (sockets.at(-1) === failed) await clock.pass(50);
  }
  return sockets.slice(1).map((socket, at) => socket.openedMs - sockets[at].failedMs);
}

test("retries start quick, back off to a ceiling, and differ from page to page", async () => {
  const [mine, hers] = [await gapsBetweenAttempts(16), await gapsBetweenAttempts(16)];
  assert.ok(mine[0] <= 100 && mine[3] >= 400 && mine[15] >= 4000, String(mine));
  assert.ok(Math.max(...mine.slice(0, 12)) <= 1500 && Math.max(...mine) <= 8000, String(mine));
  assert.ok(mine.every((gap, at) => gap !== hers[at]));
});

test("a room that welcomes and closes at once is backed off from too", async () => {
  const { clock, sockets } = await scripted();
  for (let ms = 0, seen = 0; ms < 10_000; ms += 10, await clock.pass(10)) {
    if (sockets.length === seen) continue;
    seen = sockets.length;
    sockets.at(-1).accept();
    sockets.at(-1).end(1013, "try-again");
  }
  assert.ok(sockets.length < 30, `${sockets.length} attempts`);
});

test("a link that flaps is back within a second, however often it has", async () => {
  const { clock, sockets } = await scripted();
  for (let flap = 1; flap <= 20; flap++) {
    sockets.at(-1).end(1006);
    await clock.pass(1000);
    assert.equal(sockets.length, flap + 1);
    sockets.at(-1).accept();
  }
});

for (const [code, name] of [
  [1009, "too-large"],
  [4000, "bad-message"],
  [4001, "bad-token"],
  [4002, "room-full"],
  [4003, "replaced"],
  [4004, "no-such-game"],
  [4005, "too-fast"],
  [4006, "kicked"],
  [4007, "damaged"],
  [4008, "not-admitted"],
  [4099, "of-a-later-version"],
]) {
  test(`${name} is final, and rejects what is pending`, async () => {
    const { room, socket, sockets, clock } = await scripted();
    const pending = room.send("buy");
    socket.end(code, `${name}: and why`);
    await assert.rejects(pending, { code: name, message: `${name}: and why`, detail: "and why" });
    await assert.rejects(room.send("buy"), { code: name });
    await clock.pass(60_000);
    assert.deepEqual([room.status, room.closeCode, room.closeDetail, sockets.length], ["closed", name, "and why", 1]);
  });
}

test("a hello that came too late is tried again", async () => {
  const { clock, sockets } = dial();
  await clock.pass(0);
  sockets[0].end(4000, "bad-message: no hello in time");
  await clock.pass(100);
  assert.equal(sockets.length, 2);
});

test("a first connection that never answers ends as unreachable", async () => {
  const { clock, sockets, joining } = dial();
  await assert.rejects(clock.settle(joining), { code: "unreachable" });
  assert.ok(sockets.length > 1 && sockets.every((socket) => socket.closed));
});

test("an aborted connect stops trying", async () => {
  const abort = new AbortController();
  const { clock, sockets, joining } = dial({ signal: abort.signal });
  await clock.pass(0);
  abort.abort();
  await assert.rejects(joining, { code: "left" });
  await clock.pass(60_000);
  assert.deepEqual([sockets.length, sockets[0].closed], [1, true]);
});

test("a silent link is given up within 15 s, and closed only once another is welcomed", async () => {
  const { room, socket, sockets, clock } = await scripted();
  await clock.pass(4000);
  assert.equal(room.status, "connected");
  await clock.pass(3000);
  assert.deepEqual([room.status, socket.closed], ["reconnecting", false]);
  sockets[1].accept();
  socket.end(4003, "replaced");
  assert.deepEqual([room.status, socket.closed], ["connected", true]);
  const [[[, first]], [[, second]]] = [socket.sent, sockets[1].sent];
  assert.deepEqual(second, { ...first, token: "t", resume: true, attempt: second.attempt });
  assert.ok(second.attempt > first.attempt);
});

test("a page that missed a frame resumes, and keeps the old socket until it has", async () => {
  const { clock, sockets, room } = await scripted();
  const TIMING = 7;
  sockets[0].tell([2, 10, TIMING, [9, 1, 3]]);
  assert.equal(room.status, "connected");
  sockets[0].tell([2, 10, TIMING, [22, 1, 3]]);
  await clock.pass(100);
  assert.deepEqual([room.status, sockets.length, sockets[0].closed], ["reconnecting", 2, false]);
  sockets[1].accept();
  assert.deepEqual([room.status, sockets[0].closed], ["connected", true]);
});

test("after a pause, her inputs are stamped from where the room stood still", async () => {
  const { clock, socket, room } = await scripted();
  const PAUSED = 9;
  for (let second = 0; second < 10; second++, await clock.pass(1000)) socket.tell([2, 0, PAUSED, true]);
  socket.tell([2, 1, PAUSED, false]);
  room.hold("move", { x: 1, y: 0 });
  await clock.pass(50);
  const [, stamp] = socket.sent.findLast(([type]) => type === 2);
  assert.ok(stamp > 1 && stamp < 30, `tick ${stamp}`);
});

test("a token function is asked before each attempt, and its failure is retried", async () => {
  let asked = 0;
  const token = async () => (++asked === 2 ? Promise.reject(new Error("offline")) : `t${asked}`);
  const { socket, sockets, clock } = await scripted({}, { token });
  socket.end(1012, "restarting");
  await clock.pass(400);
  sockets[1].accept();
  assert.deepEqual([socket.sent[0][1].token, sockets[1].sent[0][1].token], ["t1", "t3"]);
});

test("an unanswered command is resent under its number, and an answered one is not", async () => {
  const { room, socket, sockets, clock } = await scripted();
  const [first, second] = [room.send("a"), room.send("b", { n: 1 })];
  socket.tell([2, 1, REPLY, [1, "done"]]);
  socket.end(1006);
  const third = room.send("c");
  await clock.pass(100);
  sockets[1].accept();
  assert.deepEqual(commandsOf(sockets[1]), [
    [COMMAND, 2, 1, "b", { n: 1 }],
    [COMMAND, 3, 1, "c", {}],
  ]);
  sockets[1].tell([2, 1, REFUSAL, [3, "no such thing"], REPLY, [2, null]]);
  assert.deepEqual([await first, await second], ["done", null]);
  await assert.rejects(third, { code: "refused", message: "no such thing" });
});

test("a command to a room that never returns times out", async () => {
  const { room, socket, clock } = await scripted();
  socket.end(1006);
  await assert.rejects(clock.settle(room.send("buy")), { code: "timeout" });
});

test("a payload that the room would close on is rejected here instead", async () => {
  const { room, socket } = await scripted();
  const loop = {};
  loop.again = loop;
  await assert.rejects(room.send("buy", { n: [NaN] }), /payload\.n\[0\] is NaN/);
  await assert.rejects(room.send("buy", { at: new Date() }), /payload\.at is not JSON/);
  await assert.rejects(room.send("buy", loop), /too deep/);
  await assert.rejects(room.send("b".repeat(65)), /at most 64 bytes/);
  await assert.rejects(room.send("buy", { text: "x".repeat(20_000) }), { code: "too-large" });
  void room.send("say", { text: "half \ud83c" });
  assert.deepEqual(commandsOf(socket), [[COMMAND, 1, 0, "say", { text: "half \ufffd" }]]);
  assert.throws(() => room.hold("move", { x: NaN, y: 0 }), /finite/);
  assert.throws(() => room.press("jump"), /no input "jump"/);
});

test("the first frame's events reach a listener added after connect resolves", async () => {
  const { room, clock } = await scripted({ steps: [EVENT, ["greeting", "hello"]] });
  const heard = [];
  room.on("greeting", (text) => heard.push(text));
  await clock.pass(0);
  assert.deepEqual(heard, ["hello"]);
});

test("a step and a message of a later version are passed over", async () => {
  const { room, socket } = await scripted();
  const reply = room.send("buy");
  socket.tell([9, "news"]);
  socket.tell([2, 1, 15, { more: 1 }, REPLY, [1, "bought"]]);
  assert.equal(await reply, "bought");
});

test("a move follows the room's notice, and a full room sends her back", async () => {
  const { room, socket, sockets, clock } = await scripted();
  const refusals = [];
  room.on("room.moveRefused", (event) => refusals.push(event));
  const entering = room.send("enter");
  socket.tell([2, 1, EVENT, ["room.move", { room: "pit" }]]);
  socket.tell([2, 1, REPLY, [1, "go"]]);
  assert.equal(await entering, "go");
  await clock.pass(0);
  sockets[1].end(4002, "room-full");
  await clock.pass(0);
  sockets[2].accept();
  assert.deepEqual([room.id, refusals], ["main", [{ room: "pit", code: "room-full" }]]);

  const before = room.character;
  sockets[2].tell([2, 1, EVENT, ["room.move", { room: "den" }]]);
  await clock.pass(0);
  sockets[3].accept();
  assert.deepEqual([room.id, sockets[3].url], ["den", "ws://rooms.test/rooms/game/den"]);
  assert.deepEqual([before.alive, room.character.alive], [false, true]);
});

test("leave ends even where the room never confirms it", async () => {
  const { room, socket, clock } = await scripted();
  await clock.settle(room.leave(), 5000);
  assert.deepEqual([room.status, room.closeCode, socket.closed], ["closed", "left", true]);
});

test("a tab that is hidden lets go at once, and one that is shown retries at once", async (t) => {
  globalThis.document = Object.assign(new EventTarget(), { hidden: false });
  t.after(() => delete globalThis.document);
  const setHidden = (hidden) => {
    Object.assign(globalThis.document, { hidden }).dispatchEvent(new Event("visibilitychange"));
  };
  const { room, socket, sockets, clock } = await scripted({ inputs: [["block", "hold"]] });
  room.hold("move", { x: 1, y: 0 });
  room.hold("block", true);
  await clock.pass(100);
  setHidden(true);
  const inputs = socket.sent.filter(([type]) => type === 2).map((input) => input.slice(3));
  assert.deepEqual(inputs, [
    [1, 0, [true]],
    [0, 0, []],
  ]);
  socket.end(1006);
  setHidden(false);
  await clock.pass(0);
  assert.equal(sockets.length, 2);
});

/** A page's surroundings, and a function that tells it that the network is back. */
function inBrowser(t) {
  const window = new EventTarget();
  Object.assign(globalThis, { document: new EventTarget(), addEventListener: window.addEventListener.bind(window) });
  t.after(() => (delete globalThis.document, delete globalThis.addEventListener));
  return () => window.dispatchEvent(new Event("online"));
}

test("when the network is back, an attempt that hangs is made again at once", async (t) => {
  const goOnline = inBrowser(t);
  for (const outMs of [7000, 27_000, 36_000, 60_000]) {
    const { clock, sockets, room } = await scripted();
    await clock.pass(outMs);
    const count = sockets.length;
    goOnline();
    await clock.pass(0);
    assert.equal(sockets.length, count + 1, `after ${outMs} ms`);
    await room.leave();
  }
});

test("an attempt that has said hello is not given up for another", async (t) => {
  const goOnline = inBrowser(t);
  const { clock, sockets } = dial();
  await clock.pass(0);
  sockets[0].fire("open");
  goOnline();
  await clock.pass(3000);
  assert.deepEqual([sockets.length, sockets[0].closed], [1, false]);
});

test("after a change of network, a connection is kept if it speaks, and replaced if not", async (t) => {
  const goOnline = inBrowser(t);
  const { clock, sockets, socket } = await scripted();
  goOnline();
  await clock.pass(900);
  socket.tell([2, 54]);
  await clock.pass(1500);
  assert.equal(sockets.length, 1);
  goOnline();
  await clock.pass(2200);
  assert.deepEqual([sockets.length, socket.closed], [2, false]);
});

test("a wait has its cause, at the door and in play", async () => {
  const causes = [];
  const { clock, sockets, joining } = dial({ onWait: (cause) => causes.push(cause) });
  const fail = async (code) => {
    const failed = sockets.at(-1);
    failed.end(code);
    while (sockets.at(-1) === failed) await clock.pass(50);
  };
  await clock.pass(0);
  for (const code of [1006, 1013]) await fail(code);
  sockets.at(-1).accept();
  const room = await joining;
  assert.equal(room.waitCause, undefined);
  for (const code of [1012, 1006, 1013, 1006]) await fail(code).then(() => causes.push(room.waitCause));
  assert.deepEqual(causes, ["unreachable", "try-again", "restarting", "restarting", "try-again", "unreachable"]);
});

test("a move to a room that does not admit her returns, with the game's words", async () => {
  const { room, socket, sockets, clock } = await scripted();
  const refusals = [];
  room.on("room.moveRefused", (refusal) => refusals.push(refusal));
  socket.tell([2, 1, EVENT, ["room.move", { room: "club" }]]);
  await clock.pass(0);
  sockets.at(-1).end(4008, "not-admitted: Members only");
  await clock.pass(0);
  assert.deepEqual(refusals, [{ room: "club", code: "not-admitted", detail: "Members only" }]);
  assert.equal(sockets.at(-1).url, socket.url);
});
