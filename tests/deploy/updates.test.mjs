// Versions of the market are rolled over three hosts on PostgreSQL, forwards and back, under trade.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, run, scratch, startDaemon, writeFiles } from "../live/harness.mjs";
import { startPostgres } from "../live/postgres.mjs";
import { COINS, FIGS, Market, market, ROUND_ROBIN } from "./cluster.mjs";
import { startProxy } from "./proxy.mjs";

const source = (file) => readFileSync(join(market, file), "utf8");

/** The market's files, with its shop and its tree renamed if `renamed`. */
function edition({ renamed = false, version, migration = "" }) {
  const game = { ...JSON.parse(source("game.json")), version };
  let rules = source("rules.lua");
  for (const [earlier, id] of renamed ? [["shop", "stall"], ["tree", "bough"]] : []) {
    Object.assign(game.spawns.find((entry) => entry.id === earlier), { id, was: [earlier] });
    rules = rules.replaceAll(`"${earlier}"`, `"${id}"`);
  }
  return { "game.json": game, "rules.lua": rules + migration };
}

/** It changes no value, and fails a room that it meets a second time. */
const MIGRATION = `
game.migrate({ version = 2, trait = "books", run = function(old)
  assert(not old.migrated, "migrated twice")
  return { sold = old.sold, migrated = true }
end })`;

test("a rolling deploy on PostgreSQL, under trading bots", async (t) => {
  const postgres = await startPostgres(t);
  const hosts = [];
  for (let count = 0; count < 3; count++) {
    const folder = scratch(t, edition({}));
    const daemon = await startDaemon(t, { games: [folder], store: postgres.url, admin: true });
    hosts.push(Object.assign(daemon, { folder }));
  }
  const proxy = await startProxy(t, "haproxy", hosts, ROUND_ROBIN);
  const bots = new Market(t, proxy, ["north", "south", "east"]);
  await bots.addTraders(2);
  await bots.trading();

  async function assertWhole() {
    await bots.trading();
    assert.equal(await bots.audit(), 0);
    const { code, stdout } = await run(["verify", "--json", "--store", postgres.url]);
    assert.equal(code, 0, stdout);
    const { coins, goods } = JSON.parse(stdout).games.market;
    assert.deepEqual({ coins, goods }, { coins: 3 * COINS, goods: { fig: 3 * FIGS } });
    assert.ok(bots.traders.every((trader) => trader.timesUndone === 0));
  }

  async function roll(files) {
    for (const host of hosts) {
      writeFiles(host.folder, files);
      assert.equal(await host.restart("SIGTERM"), 0);
      await assertWhole();
    }
    // Every host has restarted, so every room has been opened by this edition.
    const rooms = JSON.parse((await run(["dump", "market", "--store", postgres.url])).stdout);
    const { id } = files["game.json"].spawns[1];
    for (const { record } of rooms.filter(({ kind }) => kind === "room")) {
      assert.ok(JSON.stringify(record.entities).includes(`#${id}"`));
    }
  }

  await t.test("a rename goes forwards", () => roll(edition({ renamed: true })));
  await t.test("and back", () => roll(edition({})));
  await t.test("a new version goes forwards, and each room migrates once", () =>
    roll(edition({ renamed: true, version: 2, migration: MIGRATION })),
  );

  await t.test("a host of the old version lets go of the newer rooms", async () => {
    const [old, ...newer] = hosts;
    writeFiles(old.folder, edition({}));
    await old.restart("SIGTERM");
    for (const host of newer) await host.stop();
    await eventually("the old host being asked", () => /left to a newer host: version 2/.test(old.log));
    for (const host of newer) await host.start();
    await assertWhole();
    assert.equal(await old.metric("roomkeep_rooms_refused_total"), 0);
  });

  await t.test("the old game, at the new version, steps back", () => roll(edition({ version: 2 })));
});
