import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, fillHands, joinRoom, rideOut, startDaemon } from "../live/harness.mjs";
import { Market, startHosts } from "./cluster.mjs";
import { hasIpv6, isRoot, startProxy } from "./proxy.mjs";

test("the balancers' configurations", async (t) => {
  const { daemons } = await startHosts(t);

  for (const kind of ["haproxy", "nginx"]) {
    await t.test(`${kind} serves over TLS, and carries players through a restart`, async (t) => {
      const proxy = await startProxy(t, kind, daemons);
      assert.equal(await proxy.status("/roomkeep/index.js"), 200);
      const plain = await fetch(`http://127.0.0.1:${proxy.plainPort}/play/`, { redirect: "manual" });
      assert.equal(plain.status, 308);
      assert.match(plain.headers.get("location"), /^https:.*\/play\/$/);

      const bots = new Market(t, proxy, [`${kind}-a`, `${kind}-b`]);
      await bots.addTraders(2);
      await bots.trading();
      for (const daemon of daemons) {
        assert.equal(await daemon.stop(), 0);
        // Some of these paths hash to the host that has just gone.
        for (let at = 0; at < 12; at++) assert.equal(await proxy.status(`/rooms/game-${at}`), 404);
        await bots.trading();
        await daemon.start();
      }
      assert.equal(await bots.audit(), 0);
    });
  }
});

for (const kind of ["haproxy", "nginx"]) {
  test(`${kind} in front of one host`, async (t) => {
    const daemon = await startDaemon(t, { flags: ["--trust-proxy", "127.0.0.1"], admin: true });
    const proxy = await startProxy(t, kind, [daemon, daemon, daemon]);

    await t.test("its workers are not root", () => {
      assert.deepEqual(proxy.workerUsers().map((user) => user === 0), [false]);
      assert.equal(proxy.workerUsers()[0] === process.getuid(), !isRoot);
    });

    await t.test("it listens on IPv6", { skip: !hasIpv6 && "this machine has no ::1" }, async () => {
      assert.equal(await proxy.status("/rooms/orchard", "[::1]"), 200);
      assert.equal((await fetch(`http://[::1]:${proxy.plainPort}/`, { redirect: "manual" })).status, 308);
    });

    await t.test("players keep their stacks when its reload cuts them", async () => {
      const players = [await proxy.join("orchard", "reload"), await proxy.join("orchard", "reload")];
      const drops = [];
      for (const player of players) {
        await fillHands(player);
        player.on("player.dropped", (event) => drops.push(event));
      }
      await rideOut(players, proxy.reload);
      assert.equal(await daemon.metric('roomkeep_closes_total{reason="lost"}'), 2);
      for (const player of players) {
        const { carried, recovery } = await player.send("count");
        assert.deepEqual([carried, recovery, drops], [5, 0, []]);
      }
    });

    await t.test("a player whose page closes gives up her stack, even if she is back at once", async (t) => {
      const sockets = [];
      const watcher = await joinRoom(t, daemon, { room: "close" });
      const player = await proxy.join("orchard", "close", { sockets });
      await fillHands(player);
      const { tick } = watcher;
      const dropped = new Promise((resolve) => watcher.on("player.dropped", () => resolve(watcher.tick)));
      await rideOut([player], () => sockets.at(-1).close(1000));
      await eventually("her goods in recovery", async () => (await watcher.send("count")).recovery === 5);
      assert.ok((await dropped) - tick < 600);
      assert.equal((await player.send("count")).carried, 0);
    });
  });
}

test("HAProxy lets a player resume while no host is ready", async (t) => {
  const daemon = await startDaemon(t, { flags: ["--trust-proxy", "127.0.0.1"] });
  const proxy = await startProxy(t, "haproxy", [daemon, daemon, daemon]);
  const sockets = [];
  const player = await proxy.join("orchard", "main", { sockets });
  daemon.limitFileSize(1);
  await fillHands(player);
  await eventually("HAProxy finding no host ready", () => /no server available/.test(proxy.log()));
  await rideOut([player], () => sockets.at(-1).terminate());
  daemon.limitFileSize("unlimited");
});
