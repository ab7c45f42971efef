import assert from "node:assert/strict";
import test from "node:test";
import { encode } from "@msgpack/msgpack";
import { eventually, joinRoom, scratch, startDaemon } from "./harness.mjs";
import { clientFrame, greet, messageFrame, upgrade } from "./raw.mjs";

const [HELLO, INPUT, PRESS, INTERACT, COMMAND, ACK] = [1, 2, 3, 4, 7, 8];
const hex = (text) => clientFrame(Buffer.from(text.replaceAll(" ", ""), "hex"));
const repeat = (count, frame) => Buffer.concat(Array(count).fill(frame));

const BAD_AT_ANY_TIME = {
  "an empty message": [hex(""), "bad-message"],
  "a truncated message": [hex("92 01 81 a5"), "bad-message"],
  "bytes after the message": [hex("92 01 80 00"), "bad-message"],
  "a list that claims billions": [hex("dd ff ff ff f0"), "bad-message"],
  "text that claims gigabytes": [hex("92 01 db 7f ff ff ff"), "bad-message"],
  "lists nested thousands deep": [hex(`${"91".repeat(9000)}00`), "bad-message"],
  "text that is not UTF-8": [hex("92 01 81 a1 ff 00"), "bad-message"],
  "no list": [clientFrame(encode({ type: 1 })), "bad-message"],
  "an unknown type": [messageFrame(99), "bad-message"],
  "a type with a fraction": [messageFrame(1.5, {}), "bad-message"],
  "NaN in an input": [messageFrame(INPUT, 1, 0, NaN, 0, []), "bad-message"],
  "an infinity in a command": [messageFrame(COMMAND, 1, 0, "stand", { x: Infinity }), "bad-message"],
  "a text frame": [clientFrame(encode([HELLO, {}]), { kind: "text" }), "bad-message"],
  "one byte over 16 KiB": [clientFrame(Buffer.alloc(16385)), "too-large"],
  "a frame that claims a terabyte": [clientFrame(Buffer.of(0), { claims: 2 ** 40 }), "too-large"],
  "that frame's header alone": [clientFrame(Buffer.of(), { claims: 2 ** 40 }), "too-large"],
  "fragments that add up to too much": [
    Buffer.concat([
      clientFrame(Buffer.alloc(9000), { last: false }),
      clientFrame(Buffer.alloc(9000), { kind: "more" }),
    ]),
    "too-large",
  ],
  "empty fragments without end": [
    Buffer.concat([
      clientFrame(Buffer.of(), { last: false }),
      repeat(20_000, clientFrame(Buffer.of(), { kind: "more", last: false })),
    ]),
    "too-fast",
  ],
};

const BAD_ONCE_SEATED = {
  "a second hello": [messageFrame(HELLO, {}), "bad-message"],
  "a press of an input that the game lacks": [messageFrame(PRESS, 1, 1, 9), "bad-message"],
  "a flood of sound messages": [repeat(20_000, messageFrame(ACK, 1, 0)), "too-fast"],
};

const CODES = { "bad-message": 4000, "too-large": 1009, "too-fast": 4005 };

async function assertCloses(peer, what, [bytes, expected]) {
  peer.answersPings = false;
  peer.write(bytes);
  const { code, name, reason } = await peer.closed();
  assert.deepEqual([code, name], [CODES[expected], expected], `${what}: ${reason}`);
  peer.socket.destroy();
}

test("each kind of bad input closes its sender by name, and harms no one else", async (t) => {
  const daemon = await startDaemon(t);
  const bystander = await joinRoom(t, daemon);
  const statuses = [];
  bystander.on("status", (status) => statuses.push(status));
  const { token } = (await greet(t, daemon)).welcome;
  for (const [what, each] of Object.entries(BAD_AT_ANY_TIME)) {
    await assertCloses(await upgrade(t, daemon), `${what}, first`, each);
  }
  for (const [what, each] of Object.entries({ ...BAD_AT_ANY_TIME, ...BAD_ONCE_SEATED })) {
    await assertCloses(await greet(t, daemon, { token }), what, each);
  }
  await assertCloses(await upgrade(t, daemon), "no hello", [messageFrame(ACK, 0, 0), "bad-message"]);
  assert.equal((await bystander.send("count", {})).pears, 200);
  assert.deepEqual(statuses, []);
});

test("a msgpack extension is named in the close, wherever it stands", async (t) => {
  const daemon = await startDaemon(t);
  const cases = [
    [await upgrade(t, daemon), hex("92 01 d4 72 40 91 a4 6e616d65 a3 416e6e"), /extension type 114.*useRecords: false$/],
    [await upgrade(t, daemon), hex("92 01 81 a5 746f6b656e d4 00 00"), /extension type 0.*undefined.*out$/],
    [await greet(t, daemon), messageFrame(COMMAND, 1, 0, "stand", { at: new Date(0) }), /extension type -1.*Date/],
    [await greet(t, daemon), hex("93 08 c7 01 09 00 00"), /extension type 9/],
  ];
  for (const [peer, bytes, cause] of cases) {
    peer.write(bytes);
    const { code, reason } = await peer.closed();
    assert.equal(code, CODES["bad-message"]);
    assert.match(reason, cause);
  }
});

test("a close's code survives a ping that follows the offence", async (t) => {
  const peer = await upgrade(t, await startDaemon(t));
  const ping = clientFrame(Buffer.from("over the reason"), { kind: "ping" });
  await assertCloses(peer, "a ping", [Buffer.concat([hex("c1"), ping]), "bad-message"]);
});

test("half a ping, between the fragments of a large message, is not counted in its size", async (t) => {
  const daemon = await startDaemon(t);
  const peer = await upgrade(t, daemon);
  const hello = encode([HELLO, { filler: "x".repeat(16384 - 13) }]);
  const ping = clientFrame(Buffer.alloc(100), { kind: "ping" });
  peer.write(Buffer.concat([clientFrame(hello.subarray(0, -20), { last: false }), ping.subarray(0, 10)]));
  // A header with no payload is noticed only when the daemon looks over all its sockets.
  await assertCloses(await upgrade(t, daemon), "a header", BAD_AT_ANY_TIME["that frame's header alone"]);
  peer.write(Buffer.concat([ping.subarray(10), clientFrame(hello.subarray(-20), { kind: "more" })]));
  assert.equal(await peer.outcome(), "welcome");
});

test("a frame that WebSocket forbids gets WebSocket's own close", async (t) => {
  const peer = await greet(t, await startDaemon(t));
  peer.write(clientFrame(Buffer.of(0), { kind: "more" }));
  assert.equal((await peer.closed()).code, 1002);
});

test("every width of number is the same number, and 16 KiB is not too large", async (t) => {
  const daemon = await startDaemon(t);
  const ones = ["cc 01", "cd 0001", "cf 0000000000000001", "d2 00000001", "ca 3f800000"];
  const hellos = [...ones, "cb 3ff0000000000000"].map((one) => hex(`92 ${one} 80`));
  const largest = encode([HELLO, { filler: "x".repeat(16384 - 13) }]);
  assert.equal(largest.length, 16384);
  for (const [room, hello] of [...hellos, messageFrame(HELLO, []), clientFrame(largest)].entries()) {
    const peer = await upgrade(t, daemon, { room });
    peer.write(hello);
    assert.equal(await peer.outcome(), "welcome");
  }
});

test("peers that vanish at any point of joining leave nothing behind", async (t) => {
  const daemon = await startDaemon(t, { admin: true });
  for (let room = 0; room < 60; room++) {
    const peer = await upgrade(t, daemon, { room: room % 7 });
    peer.write(messageFrame(HELLO, {}).subarray(0, room % 11));
    peer.socket[room % 2 ? "resetAndDestroy" : "end"]();
  }
  await eventually("no connection", async () => (await daemon.metric("roomkeep_connections")) === 0);
  assert.equal(await daemon.stop(), 0);
});

test("an interaction from out of range does nothing, and none can name who acts", async (t) => {
  const lever = (id, x) => ({ kind: "lever", id, at: [x, 0, 0], components: { interact: {} } });
  const game = { name: "orchard", spawns: [lever("near", 1), lever("far", 50)] };
  const daemon = await startDaemon(t, { games: [scratch(t, { "game.json": game })] });
  const watcher = await joinRoom(t, daemon);
  const pulled = [];
  watcher.on("interact", ({ character, entity }) => pulled.push([character.get("player").id, entity.id]));
  const [far, near] = [watcher.find("far").id, watcher.find("near").id];
  const numberOf = (id) => Number(id.slice(1));
  const peer = await greet(t, daemon);
  peer.write(messageFrame(INTERACT, 0, 1, numberOf(far)));
  peer.write(messageFrame(INTERACT, 0, 2, 2 ** 53 - 1));
  peer.write(messageFrame(INTERACT, 0, 3, numberOf(near)));
  await eventually("the near lever", () => pulled.length);
  assert.deepEqual(pulled, [[peer.welcome.playerId, near]]);
  const asAnother = messageFrame(INTERACT, 0, 4, numberOf(near), numberOf(watcher.character.id));
  await assertCloses(peer, "acting as another", [asAnother, "bad-message"]);
});
