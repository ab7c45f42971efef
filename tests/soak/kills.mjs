// Kills the real daemon under trading bots, and counts its store after each kill.
// KILLS (200) and SEED set the run. STORE=postgres runs it on PostgreSQL.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startDaemon } from "../live/harness.mjs";
import { startPostgres } from "../live/postgres.mjs";
import { killAndCount, market, seeded, startTraders, total } from "../live/traders.mjs";

const KILLS = Number(process.env.KILLS ?? 200);
const SEED = Number(process.env.SEED ?? 1 + (Date.now() % 1e9));
const BOTS = 12;

test(`${KILLS} kills duplicate nothing and lose nothing (SEED=${SEED})`, async (t) => {
  const store = process.env.STORE === "postgres" ? (await startPostgres(t)).url : undefined;
  const daemon = await startDaemon(t, { games: [market], store });
  const traders = startTraders(t, daemon, BOTS, SEED);
  const random = seeded(SEED);
  for (let kill = 1; kill <= KILLS; kill++) {
    await killAndCount(daemon, traders, random);
    if (kill % 20 > 0 && kill < KILLS) continue;
    console.log(
      `${kill} kills: ${total(traders, "sales")} sales, ${total(traders, "answered")} durable ` +
        `commands, ${total(traders, "moves")} changes of room, nothing off`,
    );
  }
  assert.ok(total(traders, "sales") > KILLS, "the bots hardly traded");
});
