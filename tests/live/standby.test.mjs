// PostgreSQL with a real streaming standby, and with defaults that a host must not depend on.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, fillHands, joinRoom, orchard, root, run, scratch, startDaemon } from "./harness.mjs";
import { startPostgres } from "./postgres.mjs";

const v1 = join(root, "tests/fixtures/v1.db");
const WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
const isReady = async (daemon) => (await fetch(`${daemon.url}/readyz`)).ok;
const cancelWait = (primary) => primary.until(`SELECT pg_cancel_backend(pid) ${WAITING}`, "t");

async function succeed(...args) {
  const { code, stdout, stderr } = await run(args);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

test("with a standby", async (t) => {
  const primary = await startPostgres(t);
  await succeed("copy", v1, primary.url);
  const standby = await startPostgres(t, { primary });

  await t.test("a host refuses the standby, and finds the primary in a list of both", async (t) => {
    for (const url of [standby.url, `${standby.url}&target_session_attrs=any`]) {
      const { code, stderr } = await run(["serve", orchard, "--listen", "127.0.0.1:0", "--store", url]);
      assert.match(stderr, /Point --store at the primary/);
      assert.equal(code, 1);
    }
    await succeed("backup", scratch(t), "--store", standby.url);
    const daemon = await startDaemon(t, { store: `${standby.url},${primary.folder}` });
    const player = await joinRoom(t, daemon, { room: "listed" });
    assert.equal((await player.send("countDurably")).pears, 200);
    await player.leave();
    assert.equal(await daemon.stop(), 0);
  });

  await primary.query("ALTER ROLE roomkeep SET client_min_messages = error");
  await primary.set("synchronous_standby_names", "*");
  await primary.until("SELECT sync_state FROM pg_stat_replication", "sync");

  await t.test("no durable command is answered while a synchronous one is down", async (t) => {
    const store = `${primary.url}&options=-cstatement_timeout%3D200`;
    const daemon = await startDaemon(t, { store, flags: ["--lease-seconds", "1"], admin: true });
    const player = await joinRoom(t, daemon);
    await fillHands(player);
    await player.send("countDurably");
    await standby.stop();
    let answered = false;
    await player.send("stand", { x: -10 });
    await eventually("a sale", async () => (await player.send("count")).coins > 0);
    const durable = player.send("countDurably").finally(() => (answered = true));
    // One wait is cancelled by hand and the next by the timeout. Then comes a repeat of the commit.
    await cancelWait(primary);
    const failures = () => daemon.metric("roomkeep_checkpoint_failures_total");
    await eventually("four failures", async () => (await failures()) >= 4);
    assert.match(daemon.log, /no synchronous standby confirmed it/);
    assert.deepEqual([answered, await isReady(daemon)], [false, false]);
    assert.ok(Number(await primary.query(`SELECT count(*) ${WAITING}`)) <= 1, "processes pile up");

    await standby.start();
    await durable;
    await standby.until(`SELECT count(*) FROM roomkeep.players WHERE id = '${player.playerId}'`, "1");
    await eventually("readiness", () => isReady(daemon));
    await player.leave();
    assert.equal(await daemon.stop(), 0);
  });

  await t.test("a host with nothing to write is not ready either", async (t) => {
    await standby.stop();
    const daemon = await startDaemon(t, { store: primary.url, flags: ["--lease-seconds", "0.5"], admin: true });
    await eventually("a second failure", async () => (await daemon.metric("roomkeep_checkpoint_failures_total")) > 1);
    assert.equal(await isReady(daemon), false);
    await daemon.stop("SIGKILL");
    await primary.until(`SELECT count(*) ${WAITING}`, "0");
  });

  await t.test("a command whose commit reached no standby says so", async () => {
    const erasing = run(["erase", "orchard", "--room", "listed", "--store", primary.url]);
    await cancelWait(primary);
    const { code, stderr } = await erasing;
    assert.match(stderr, /the primary committed, but no synchronous standby confirmed it/);
    assert.equal(code, 1);
  });
});

test("commands outlast the database's timeouts, and commit synchronously", async (t) => {
  const postgres = await startPostgres(t);
  await postgres.query(`
    CREATE TABLE seen (synchronous text, timeout text);
    CREATE FUNCTION note() RETURNS void LANGUAGE sql AS $$ INSERT INTO public.seen
      VALUES (current_setting('synchronous_commit'), current_setting('statement_timeout')) $$;
    CREATE FUNCTION note_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM note(); END';
    CREATE FUNCTION note_write() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM note(); RETURN NULL; END';
    CREATE EVENT TRIGGER noting ON ddl_command_end EXECUTE FUNCTION note_ddl()`);
  const settings = ["synchronous_commit%3Doff", "statement_timeout%3D500"];
  const url = `${postgres.url}&options=-c${settings.join("%20-c")}`;
  async function assertForced(...args) {
    await postgres.query("TRUNCATE seen");
    await succeed(...args);
    assert.equal(await postgres.query("SELECT DISTINCT * FROM seen"), "on|0", args[0]);
  }
  await assertForced("copy", v1, url); // What it notes is the migrations.
  await postgres.query("CREATE TRIGGER noting AFTER DELETE ON roomkeep.rooms EXECUTE FUNCTION note_write()");
  const room = await postgres.query("SELECT min(id) FROM roomkeep.rooms");
  await assertForced("erase", "attic", "--room", room, "--store", url);
  await assertForced("restore", v1, "--replace", "--store", url);

  // A backup waits behind a lock until its statement is older than the timeout.
  const locking = postgres.query(`BEGIN; LOCK roomkeep.players; DO $$ BEGIN
    FOR i IN 1..3000 LOOP
      PERFORM pg_stat_clear_snapshot(), pg_sleep(0.01);
      EXIT WHEN EXISTS (SELECT FROM pg_stat_activity
        WHERE wait_event_type = 'Lock' AND clock_timestamp() - query_start > '600 ms');
    END LOOP; END $$; COMMIT`);
  await postgres.until("SELECT mode FROM pg_locks WHERE relation = 'roomkeep.players'::regclass", "AccessExclusiveLock");
  await succeed("backup", scratch(t), "--store", url);
  await locking;
  await postgres.query("UPDATE roomkeep.rooms SET saved_ms = 1");
  await assertForced("prune", "--room-days", "1", "--store", url);
});
