// dump, verify, backup, restore, erase and copy, on stores that the real daemon wrote.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { eventually, joinRoom, run, scratch, startDaemon } from "../live/harness.mjs";
import { startPostgres } from "../live/postgres.mjs";

const cleanups = [];
const suite = { after: (cleanup) => cleanups.push(cleanup) };
after(() => Promise.all(cleanups.map((cleanup) => cleanup())));

/** A stopped store in which one player, `seller`, has sold five pears. */
let original, seller;

before(async () => {
  const daemon = await startDaemon(suite);
  seller = await joinRoom(suite, daemon);
  await seller.send("stand", { x: 10 });
  await eventually("picking", async () => (await seller.send("count")).carried === 5);
  await seller.send("stand", { x: -10 });
  await eventually("selling", async () => (await seller.send("count")).coins === 15);
  await seller.leave();
  assert.equal(await daemon.stop(), 0);
  original = daemon.store;
});

function storeCopy(t) {
  const store = join(scratch(t), "rooms.db");
  copyFileSync(original, store);
  return store;
}

async function succeed(args, options) {
  const { code, stdout, stderr } = await run(args, options);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

async function fail(args, words, expected = 1) {
  const { code, stdout, stderr } = await run(args);
  assert.match(stdout + stderr, words);
  assert.equal(code, expected);
  return stdout;
}

const dump = async (store, ...args) => JSON.parse(await succeed(["dump", ...args, "--store", store]));

/** Changes one letter in the room's record, as a failing disk would. */
function damageRoom(store) {
  const bytes = readFileSync(store);
  for (let at = -1; (at = bytes.indexOf("tree", at + 1)) >= 0; ) bytes.write("f", at);
  writeFileSync(store, bytes);
}

test("verify totals each game's goods and coins", async (t) => {
  const env = { ROOMKEEP_STORE: storeCopy(t) };
  assert.equal(
    await succeed(["verify"], { env }),
    'orchard: 1 room, 1 player, 600 coins, goods {"pear":200}\n2 records checked, 0 problems\n',
  );
  assert.deepEqual(JSON.parse(await succeed(["verify", "--json"], { env })), {
    games: { orchard: { rooms: 1, players: 1, coins: 600, goods: { pear: 200 } } },
    problems: [],
  });
});

test("dump prints every record, or one", async (t) => {
  const store = storeCopy(t);
  const [room, player] = await dump(store);
  assert.deepEqual([room.kind, room.game, room.id], ["room", "orchard", "main"]);
  assert.deepEqual([player.kind, player.id], ["player", seller.playerId]);
  assert.match(JSON.stringify(player.record), /"coins":15\b/);
  assert.ok(Math.abs(Date.parse(room.lastSaved) - Date.now()) < 3_600_000);
  assert.deepEqual(await dump(store, "orchard", "--room", "main"), room);
  assert.deepEqual(await dump(store, "orchard", "--player", seller.playerId), player);
  await fail(["dump", "orchard", "--room", "attic", "--store", store], /has no room "attic"/);
  await fail(["dump", "arena", "--store", store], /nothing of the game "arena"/);
});

test("wrong usage exits with 2, and a missing store is not created", async (t) => {
  await fail(["dump", "--room", "main"], /needs the game's name/, 2);
  await fail(["dump", "rooms.db"], /goes after --store/, 2);
  await fail(["erase", "orchard"], /--room or --player/, 2);
  await fail(["erase", "orchard", "--room", "a", "--player", "b"], /not both/, 2);
  const folder = scratch(t);
  const store = ["--store", join(folder, "missing.db")];
  for (const args of [["dump"], ["verify"], ["backup", folder], ["erase", "a", "--room", "b"]]) {
    await fail([...args, ...store], /cannot open \S+missing\.db: No such file/);
  }
  const lost = ["backup", join(folder, "no/backup.db"), "--store", storeCopy(t)];
  await fail(lost, /cannot create \S+backup\.db: No such file/);
  assert.deepEqual(readdirSync(folder), []);
});

test("a restored backup has the players' coins and honours their tokens", async (t) => {
  const folder = scratch(t);
  const live = await startDaemon(t, { store: storeCopy(t) });
  assert.match(await succeed(["backup", folder, "--store", live.store]), /1 room and 1 player/);
  const [name, ...others] = readdirSync(folder);
  assert.match(name, /^roomkeep-\d{8}T\d{6}Z\.db$/);
  assert.deepEqual(others, []);

  const backup = join(folder, name);
  const restore = ["restore", backup, "--replace", "--store"];
  await fail([...restore, live.store], new RegExp(`process ${live.pid} is serving`));
  const store = join(scratch(t), "new.db");
  await succeed([...restore, store]);
  const player = await joinRoom(t, await startDaemon(t, { store }), { token: seller.token });
  const { pears, coins, till } = await player.send("count");
  assert.deepEqual({ pears, coins, till }, { pears: 200, coins: 15, till: 585 });
});

test("nothing is written over without --replace, or onto itself", async (t) => {
  const [store, backup] = [storeCopy(t), storeCopy(t)];
  await succeed(["erase", "orchard", "--room", "main", "--store", store]);
  await fail(["restore", backup, "--store", store], /already holds saves.*--replace/);
  await fail(["backup", backup, "--store", store], /already holds saves.*--replace/);
  await fail(["backup", store, "--store", store, "--replace"], /onto itself/);
  assert.equal((await dump(store)).length, 1);
  await succeed(["restore", backup, "--store", store, "--replace"]);
  assert.deepEqual(await dump(store), await dump(backup));

  const notes = join(scratch(t, { "notes.txt": "Buy more pears." }), "notes.txt");
  await fail(["backup", notes, "--store", store, "--replace"], /not a Roomkeep store/);
  assert.equal(readFileSync(notes, "utf8"), "Buy more pears.");
  const beside = scratch(t, { "rooms.db-wal": "the last saves" });
  await fail(["restore", backup, "--store", join(beside, "rooms.db")], /rooms\.db-wal is left/);
  symlinkSync("rooms.db", join(beside, "link.db"));
  await fail(["restore", backup, "--store", join(beside, "link.db")], /rooms\.db-wal is left/);
});

test("an erased player leaves no trace in the file, and starts afresh", async (t) => {
  const store = storeCopy(t);
  await succeed(["erase", "orchard", "--player", seller.playerId, "--store", store]);
  assert.ok(readFileSync(original).includes(seller.playerId));
  assert.ok(!readFileSync(store).includes(seller.playerId));
  const player = await joinRoom(t, await startDaemon(t, { store }), { token: seller.token });
  const { coins, till } = await player.send("count");
  assert.deepEqual({ coins, till }, { coins: 0, till: 585 });
});

test("a damaged record is named, backed up, and restored only on request", async (t) => {
  const store = storeCopy(t);
  damageRoom(store);
  const named = /room "main" of "orchard": its record is damaged: the checksum/;
  await fail(["verify", "--store", store], named);
  const [room, player] = JSON.parse(await fail(["dump", "--store", store], named));
  assert.deepEqual(["problem" in room, "record" in room, "record" in player], [true, false, true]);

  const [backup, folder] = [join(scratch(t), "backup.db"), scratch(t)];
  await fail(["backup", backup, "--store", store], named, 0);
  await fail(["restore", backup, "--store", join(folder, "rooms.db")], /--keep-damaged/);
  assert.deepEqual(readdirSync(folder), []);
  await succeed(["restore", backup, "--store", join(folder, "rooms.db"), "--keep-damaged"]);
  assert.ok(existsSync(join(folder, "rooms.db")));
});

test("the daemon refuses a damaged room, keeps its record, and serves the others", async (t) => {
  const store = storeCopy(t);
  damageRoom(store);
  const before = (await run(["dump", "orchard", "--room", "main", "--store", store])).stdout;
  const daemon = await startDaemon(t, { store });
  await assert.rejects(joinRoom(t, daemon), { code: "damaged" });
  await eventually("the log naming it", () => /main.*its record is damaged/.test(daemon.log));
  const player = await joinRoom(t, daemon, { room: "other", token: seller.token });
  assert.equal((await player.send("countDurably")).coins, 15);
  assert.equal(await daemon.stop(), 0);
  assert.equal((await run(["dump", "orchard", "--room", "main", "--store", store])).stdout, before);
});

test("a second daemon on the file names the first", async (t) => {
  const first = await startDaemon(t);
  const args = ["serve", "tests/live/orchard", "--listen", "127.0.0.1:0", "--store", first.store];
  await fail(args, new RegExp(`process ${first.pid} is serving from it\\. Stop that one`));
});

test("a store moves into PostgreSQL, where every command works", async (t) => {
  const { url } = await startPostgres(t);
  const store = storeCopy(t);
  await fail(["verify", "--store", url], /holds no Roomkeep store/);
  assert.match(await succeed(["copy", store, url]), /1 room and 1 player/);
  await fail(["copy", store, url], /already holds saves/);
  await fail(["copy", url, url, "--replace"], /onto itself/);
  assert.deepEqual(await dump(url), await dump(store));

  const daemon = await startDaemon(t, { store: url });
  const player = await joinRoom(t, daemon, { token: seller.token });
  assert.equal((await player.send("countDurably")).coins, 15);
  const backup = join(scratch(t), "backup.db");
  const erase = ["erase", "orchard", "--player", seller.playerId, "--store", url];
  const restore = ["restore", backup, "--replace", "--store", url];
  await succeed(["backup", backup, "--store", url]);
  await fail(erase, /in play/);
  await fail(restore, /Stop every host/);

  await player.leave();
  await daemon.stop();
  await succeed(erase);
  assert.match(await succeed(["verify", "--store", url]), /0 players, 585 coins/);
  await succeed(restore);
  assert.match(await succeed(["verify", "--store", url]), /1 player, 600 coins/);
});
