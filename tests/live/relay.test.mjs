import assert from "node:assert/strict";
import test from "node:test";
import { eventually, fillHands, joinRoom, rideOut, startDaemon } from "./harness.mjs";
import { startPostgres } from "./postgres.mjs";
import { carryAsRaw, closeFrame, greet, messageFrame } from "./raw.mjs";

const relayedBy = (daemon) => daemon.metric("roomkeep_relayed_connections");

test("two hosts on one database", async (t) => {
  const postgres = await startPostgres(t);
  const start = (t, flags = []) =>
    startDaemon(t, { store: postgres.url, admin: true, flags, env: { http_proxy: "127.0.0.1:1" } });
  const owner = await start(t, ["--advertise", "localhost:0"]);
  const entry = await start(t);

  await t.test("players who land on different hosts play together", async (t) => {
    const room = "together";
    const [near, far] = [await joinRoom(t, owner, { room }), await joinRoom(t, entry, { room })];
    await fillHands(far);
    const seen = () => near.entities.get(far.character.id)?.get("carrier").items.length;
    await eventually("her stack on the other page", () => seen() === 5);
    assert.deepEqual([await relayedBy(owner), await relayedBy(entry)], [0, 1]);
    await far.leave();
    await eventually("the relay's end", async () => (await relayedBy(entry)) === 0);
  });

  await t.test("the list and quick join span the hosts", async (t) => {
    const room = "listed";
    for (let seat = 0; seat < 3; seat++) await greet(t, owner, { room });
    const read = async (method) => (await fetch(`${entry.url}/rooms/orchard`, { method })).json();
    await eventually("the room in the other host's list", async () =>
      (await read("GET")).rooms.some(({ id, players }) => id === room && players === 3),
    );
    assert.deepEqual(await read("POST"), { room });
  });

  await t.test("the owner's closes cross the relay by name", async (t) => {
    const room = "closes";
    for (let seat = 0; seat < 3; seat++) await greet(t, owner, { room });
    const first = await greet(t, entry, { room });
    assert.equal((await greet(t, entry, { room })).verdict, "room-full");
    const second = await greet(t, entry, { room, token: first.welcome.token });
    assert.equal((await first.closed()).code, 4003);
    second.write(messageFrame(99));
    assert.equal((await second.closed()).code, 4000);
  });

  await t.test("a stranger cannot pass for a relay", async (t) => {
    await greet(t, owner, { room: "forged" });
    const headers = { "Roomkeep-Relay": `192.0.2.1 ${"A".repeat(43)}` };
    assert.equal((await greet(t, entry, { room: "forged", headers })).verdict, "welcome");
  });

  await t.test("a restart of either host leaves a relayed player her stack", async (t) => {
    const room = "restarts";
    await greet(t, owner, { room });
    const far = await joinRoom(t, entry, { room });
    await fillHands(far);
    assert.equal(await rideOut([far], () => entry.restart("SIGTERM")), 0);
    assert.equal((await far.send("count", {})).carried, 5);
    const raw = await greet(t, entry, { room });
    assert.equal(await rideOut([far], () => owner.restart("SIGTERM")), 0);
    assert.equal((await raw.closed()).code, 1012);
    assert.equal((await far.send("count", {})).carried, 5);
  });

  await t.test("a relayed tab that wakes keeps its stack", async (t) => {
    const watcher = await joinRoom(t, owner, { room: "wakes" });
    const { tab, her } = await carryAsRaw(t, entry, watcher);
    await tab.pinged();
    tab.write(closeFrame(1001));
    await eventually("the relay's end", () => entry.metric('roomkeep_closes_total{reason="woke"}'));
    await watcher.send("count");
    await joinRoom(t, entry, { room: "wakes", token: tab.welcome.token });
    await watcher.send("count");
    assert.equal(her.get("carrier").items.length, 5);
  });

  await t.test("a relayed player whose proxy cuts her keeps her stack", async (t) => {
    const watcher = await joinRoom(t, owner, { room: "cut" });
    const { tab, her } = await carryAsRaw(t, entry, watcher, { headers: { "X-Forwarded-For": "192.0.2.1" } });
    const ends = () => owner.metric('roomkeep_closes_total{reason="closed"}');
    const before = await ends();
    tab.socket.destroy();
    await eventually("the relay's end", async () => (await ends()) > before);
    await watcher.send("count");
    await joinRoom(t, entry, { room: "cut", token: tab.welcome.token });
    await watcher.send("count");
    assert.equal(her.get("carrier").items.length, 5);
  });

  for (const [signal, cause] of [["SIGSTOP", "it is silent"], ["SIGKILL", "the connection failed"]]) {
    await t.test(`after the owner's ${signal}, a relayed player resumes where she is`, async (t) => {
      const flags = ["--lease-seconds", "2"];
      const [lost, other] = [await start(t, flags), await start(t, flags)];
      await greet(t, lost, { room: signal });
      const far = await joinRoom(t, other, { room: signal });
      await rideOut([far], () => lost.signal(signal));
      assert.ok(other.log.includes(`cannot relay to 127.0.0.1:${lost.port}: ${cause}`), other.log);
      assert.deepEqual([(await far.send("count", {})).pears, await relayedBy(other)], [200, 0]);
    });
  }

  await t.test("without its store a host is alive and unready, and stops in time", async (t) => {
    const daemon = await start(t, ["--stop-seconds", "0.3"]);
    await joinRoom(t, daemon, { room: "stranded" });
    await postgres.stop();
    const status = async (path) => (await fetch(daemon.url + path)).status;
    await eventually("unreadiness", async () => (await status("/readyz")) === 503);
    assert.deepEqual([await status("/healthz"), await status("/rooms/orchard")], [200, 503]);
    assert.equal(await daemon.stop(), 1);
    assert.match(daemon.log, /could not commit within 0\.3 s/);
  });
});
