// The real daemon, on a store that rejects one room, and on a file whose log is taken away.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { eventually, fillHands, joinRoom, run, startDaemon } from "./harness.mjs";
import { startPostgres } from "./postgres.mjs";

const stores = {
  SQLite: async () => ({
    reject: (store) =>
      execFileSync("sqlite3", ["-cmd", ".timeout 60000", store, `CREATE TRIGGER t BEFORE INSERT ON rooms
        WHEN NEW.id = 'bad' BEGIN SELECT RAISE(ABORT, 'no_bad_rooms'); END`]),
  }),
  async PostgreSQL(t) {
    const postgres = await startPostgres(t);
    const sql = "ALTER TABLE roomkeep.rooms ADD CONSTRAINT no_bad_rooms CHECK (id <> 'bad')";
    return { url: postgres.url, reject: () => postgres.query(sql) };
  },
};

for (const [name, prepare] of Object.entries(stores)) {
  test(`on ${name}, a room whose commit is rejected troubles no other`, async (t) => {
    const { url, reject } = await prepare(t);
    const daemon = await startDaemon(t, { store: url, admin: true });
    await reject(daemon.store);
    const good = await joinRoom(t, daemon);
    const unlucky = await joinRoom(t, daemon, { room: "bad" });
    unlucky.send("countDurably").catch(() => {});
    await eventually("the room closing", () =>
      /room "orchard\/bad" cannot be saved.*the store rejected it.*no_bad_rooms/.test(daemon.log),
    );
    assert.equal((await good.send("countDurably")).pears, 200);
    await unlucky.leave().catch(() => {});
    const moved = await joinRoom(t, daemon, { room: "other", token: unlucky.token });
    assert.equal((await moved.send("countDurably")).pears, 200);
    assert.ok((await daemon.metric("roomkeep_store_rejections_total")) > 0);
    assert.equal(await daemon.metric("roomkeep_checkpoint_failures_total"), 0);
    assert.equal(await daemon.metric("roomkeep_ready"), 1);
    await eventually("a size", async () => (await daemon.metric("roomkeep_store_bytes")) > 0);
  });
}

test("a durable command that is answered after the log was deleted survives a kill", async (t) => {
  const daemon = await startDaemon(t);
  const player = await joinRoom(t, daemon);
  await fillHands(player);
  await player.send("countDurably");
  rmSync(`${daemon.store}-wal`);
  await player.send("stand", { x: -10 });
  await eventually("selling", async () => (await player.send("countDurably")).coins === 15);
  await daemon.stop("SIGKILL");
  assert.match(daemon.log, /its -wal file was moved, replaced or deleted/);
  const { stdout } = await run(["dump", "orchard", "--player", player.playerId, "--store", daemon.store]);
  assert.match(stdout, /"coins": 15\b/);
});
