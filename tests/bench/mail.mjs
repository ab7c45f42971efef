// Measures letters and boards: `node tests/bench/mail.mjs`, and STORE=postgres for two hosts on it.
import { execFileSync } from "node:child_process";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import test from "node:test";
import { joinPost, startPost } from "../live/backend.mjs";
import { eventually, sleep } from "../live/harness.mjs";
import { startPostgres } from "../live/postgres.mjs";

const PLAYERS = 20;
const LETTERS = 10_000;
const WAITING = 100_000;
const SCORES = 1_000_000;
const agent = new Agent({ keepAlive: true });

const ask = (url, body) =>
  new Promise((resolve, reject) => {
    const read = (response) => (response.statusCode === 200 ? resolve(text(response)) : reject(new Error(url)));
    request(url, { method: body ? "POST" : "GET", agent }, read).on("error", reject).end(body && JSON.stringify(body));
  });

const percentile = (numbers, share) => numbers.sort((a, b) => a - b)[Math.ceil(share * numbers.length) - 1].toFixed(1);

async function tickCost(host) {
  const read = () => Promise.all(["sum", "count"].map((part) => host.metric(`roomkeep_tick_cost_seconds_${part}`)));
  const before = await read();
  await sleep(6000);
  const after = await read();
  return ((1e6 * (after[0] - before[0])) / (after[1] - before[1])).toFixed(1);
}

async function measureLetters(host, backend, players) {
  const mail = (index, letter) => ask(`${backend.adminUrl}/players/post/${players[index % PLAYERS].playerId}/mail`, letter);
  const [accepted, waits] = [[], []];
  for (const player of players) player.on("gift", ({ index }) => waits.push(performance.now() - accepted[index]));
  for (let index = 0; index < 300; index++) {
    await mail(index, { topic: "gift", payload: { index } });
    accepted[index] = performance.now();
    await sleep(10);
  }
  await eventually("every gift", () => waits.length === accepted.length);
  console.log(`from the 200 to the page: p50 ${percentile(waits, 0.5)} ms, p99 ${percentile(waits, 0.99)} ms`);

  let sent = 0;
  const started = performance.now();
  const sender = async () => {
    while (sent < LETTERS) await mail(sent++, { coins: 1 });
  };
  await Promise.all(Array.from({ length: 24 }, sender));
  await eventually("every letter", async () => (await host.metric("roomkeep_letters_delivered_total")) >= LETTERS + 300);
  const rate = (1000 * LETTERS) / (performance.now() - started);
  console.log(`${rate.toFixed(0)} letters a second, with ${await host.metric("roomkeep_ticks_slipped_total")} ticks slipped`);
}

test("letters and boards", async (t) => {
  const postgres = process.env.STORE === "postgres" && (await startPostgres(t, { fsync: true }));
  const host = await startPost(t, { store: postgres?.url });
  const backend = postgres ? await startPost(t, { store: postgres.url }) : host;
  const players = [];
  for (let index = 0; index < PLAYERS; index++) players.push(await joinPost(t, host, { room: `r${index % 5}` }));
  await measureLetters(host, backend, players);

  const idle = await tickCost(host);
  await host.stop();
  const series = (count) => `(WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count}) SELECT i FROM n) n`;
  const schema = postgres ? "roomkeep." : "";
  const fill = `
    INSERT INTO ${schema}letters (id, game, box, sent_ms, due_ms, record)
      SELECT 1000000 + i, 'post', 'player/absent-' || i, 0, 0, ${postgres ? "''" : "x''"} FROM ${series(WAITING)};
    INSERT INTO ${schema}scores SELECT 'post', 'best', 'p' || i, NULL, i FROM ${series(SCORES)};`;
  if (postgres) await postgres.query(fill).then(() => postgres.query("VACUUM ANALYZE"));
  else execFileSync("sqlite3", [host.store, fill]);
  await host.start();
  await eventually("the players' return", async () => (await host.metric("roomkeep_players")) === PLAYERS);
  console.log(`a tick: ${idle} us, and ${await tickCost(host)} us with ${WAITING} letters waiting`);

  for (const rank of [1000, SCORES / 2, SCORES]) {
    const times = [];
    for (let round = 0; round < 5; round++) {
      const started = performance.now();
      await ask(`${host.adminUrl}/boards/post/best?player=p${SCORES + 1 - rank}`);
      times.push(performance.now() - started);
    }
    console.log(`the top 100 and rank ${rank} of ${SCORES}: p50 ${percentile(times, 0.5)} ms`);
  }
  agent.destroy();
});
