import assert from "node:assert/strict";
import { test } from "node:test";
import { Market, startHosts } from "./cluster.mjs";
import { startProxy } from "./proxy.mjs";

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
