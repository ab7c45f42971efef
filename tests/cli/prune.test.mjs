import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, fillHands, joinRoom, run, scratch, startDaemon } from "../live/harness.mjs";
import { startPostgres } from "../live/postgres.mjs";

const DAY_MS = 86_400_000;
const BOTH = ["--room-days", "30", "--guest-days", "30"];

async function succeed(...args) {
  const { code, stdout, stderr } = await run(args);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

const idsIn = async (store) => JSON.parse(await succeed("dump", "--store", store)).map(({ id }) => id).sort();
const sqlite = (store, sql) => execFileSync("sqlite3", [store, sql]);
const ageSql = (prefix, days) =>
  ["rooms", "players"].map((table) => `UPDATE ${prefix}${table} SET saved_ms = saved_ms - ${days * DAY_MS};`).join("");

/** A guest sells five pears in that room, and leaves. */
async function visit(t, daemon, room) {
  const guest = await joinRoom(t, daemon, { room });
  await fillHands(guest);
  await guest.send("stand", { x: -10 });
  await eventually("selling", async () => (await guest.send("count")).coins === 15);
  await guest.leave();
  return guest;
}

test("on SQLite", async (t) => {
  const daemon = await startDaemon(t);
  const { store } = daemon;
  const [gone, back, kept] = await Promise.all(["old", "visited", "spared"].map((room) => visit(t, daemon, room)));
  await daemon.stop();
  const copyOf = (id) => `SELECT game, '${id}', saved_ms, record FROM players LIMIT 1`;
  sqlite(store, `INSERT INTO players ${copyOf("ann")}; INSERT INTO players ${copyOf("guest-of-honour")};
    INSERT INTO rooms VALUES ('orchard', 'torn', 0, 0, ${Date.now()}, x'00'); ${ageSql("", 31)}`);
  const keep = join(scratch(t, { keep: `\ufeffspared\r\n\r\n ${kept.playerId} is an account\r\n` }), "keep");
  const prune = ["prune", ...BOTH, "--keep", keep, "--store", store];

  await t.test("a dry run changes nothing, and only what is old enough is listed", async () => {
    const bytes = readFileSync(store);
    assert.match(await succeed(...prune, "--dry-run"), /^4 records would be removed, 1 kept as unreadable$/m);
    assert.match(await succeed("prune", "--guest-days", "31", "--dry-run", "--store", store), /0 rooms, 3 players, 45 coins/);
    assert.equal(await succeed("prune", "--room-days", "32", "--dry-run", "--store", store), "0 records would be removed\n");
    assert.equal(await succeed("prune", "arena", ...BOTH, "--dry-run", "--store", store), "0 records would be removed\n");
    assert.deepEqual(readFileSync(store), bytes);
  });

  await t.test("a visit that changes nothing counts, and a running host is not disturbed", async () => {
    await daemon.start();
    await (await joinRoom(t, daemon, { room: "visited", token: back.token })).leave();
    await succeed(...prune, "--dry-run");
    const { code, stderr } = await run(prune);
    assert.match(stderr, /is serving from it/);
    assert.equal(code, 1);
    await daemon.stop();

    const lines = (await succeed(...prune)).replace(/\d{4}-\S+Z/g, "TIME").trimEnd().split("\n");
    assert.deepEqual(lines, [
      'removed room "old" of "orchard", last saved TIME: 585 coins, goods {"pear":200}',
      `removed player "${gone.playerId}" of "orchard", last saved TIME: 15 coins`,
      'orchard: 1 room, 1 player, 600 coins, goods {"pear":200}',
      "2 records removed, 1 kept as unreadable",
    ]);
    await succeed("erase", "orchard", "--room", "torn", "--store", store);
    const left = ["ann", "guest-of-honour", back.playerId, kept.playerId, "spared", "visited"];
    assert.deepEqual(await idsIn(store), left.sort());
    assert.match(await succeed("verify", "--store", store), /2 rooms, 4 players, 1230 coins/);
  });

  await t.test("it must be told what is old, and removes nothing if --keep cannot be read", async () => {
    assert.equal((await run(["prune", "--store", store])).code, 2);
    assert.equal((await run(["prune", "--room-days", "0", "--store", store])).code, 2);
    const folder = scratch(t, { wide: Buffer.from("\ufeffspared\n", "utf16le") });
    for (const file of ["wide", "missing", "."]) {
      assert.equal((await run(["prune", ...BOTH, "--keep", join(folder, file), "--store", store])).code, 1);
    }
    assert.ok((await idsIn(store)).includes("spared"));
  });
});

test("on PostgreSQL it runs beside a host, and takes nothing that is in play", async (t) => {
  const postgres = await startPostgres(t);
  const daemon = await startDaemon(t, { store: postgres.url, flags: ["--empty-seconds", "0"] });
  const [, regular] = await Promise.all(["old", "busy"].map((room) => visit(t, daemon, room)));
  await postgres.until("SELECT count(host) FROM roomkeep.leases", "0");
  const player = await joinRoom(t, daemon, { room: "busy", token: regular.token });
  await player.send("countDurably");
  // Frozen, it writes nothing more, and its lease runs out as it would in an outage.
  daemon.signal("SIGSTOP");
  await postgres.query(`UPDATE roomkeep.leases SET until_ms = until_ms - 60000;
    INSERT INTO roomkeep.players SELECT game, 'guest-' || lpad(n::text, 16, '0'), saved_ms, record
      FROM (TABLE roomkeep.players LIMIT 1) p, generate_series(1, 450) n; ${ageSql("roomkeep.", 31)}`);

  const listed = await succeed("prune", ...BOTH, "--dry-run", "--store", postgres.url);
  const removed = await succeed("prune", ...BOTH, "--store", postgres.url);
  assert.match(removed, /^orchard: 1 room, 451 players, 7350 coins.*\n452 records removed, 2 kept as in play\n$/m);
  assert.equal(listed.replace(/would (be )?removed?/g, "removed"), removed);
  assert.deepEqual(await idsIn(postgres.url), ["busy", regular.playerId]);
  daemon.signal("SIGCONT");
  assert.equal((await player.send("countDurably")).coins, 15);
  assert.match(await succeed("verify", "--store", postgres.url), /1 room, 1 player, 600 coins/);
});
