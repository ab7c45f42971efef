// Three daemons on PostgreSQL behind a balancer, and bots that trade in the market without end.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { eventually, sleep, startDaemon, undo } from "../live/harness.mjs";
import { startPostgres } from "../live/postgres.mjs";
import { startProxy } from "./proxy.mjs";

export const market = fileURLToPath(new URL("market", import.meta.url));
export const FIGS = 500;
export const COINS = 1_000_000;
export const ROUND_ROBIN = { "balance uri path-only": "balance roundrobin" };

const TREE_X = 10;
const SHOP_X = -10;

/** Each daemon has a `name`, which is also its application_name in the database. */
export async function startHosts(t, options) {
  const postgres = await startPostgres(t, options);
  const daemons = [];
  for (const name of ["one", "two", "three"]) {
    const store = `${postgres.url}&application_name=${name}`;
    daemons.push(Object.assign(await startDaemon(t, { games: [market], store, admin: true }), { name }));
  }
  return { postgres, daemons };
}

/** She asks for something again as soon as she is answered, so a gap in the answers is a pause. */
class Trader {
  coins = 0;
  timesUndone = 0;
  longestPauseMs = 0;
  answeredAt = performance.now();
  #stopped = false;

  constructor(t, player, room) {
    this.player = player;
    this.room = room;
    undo(t, () => (this.#stopped = true));
    void this.#trade();
  }

  async #trade() {
    let x = TREE_X;
    while (!this.#stopped && this.player.status !== "closed") {
      const reply = await this.player.send("stand", { x }).catch(() => sleep(10));
      if (!reply) continue;
      const now = performance.now();
      this.longestPauseMs = Math.max(this.longestPauseMs, now - this.answeredAt);
      this.answeredAt = now;
      if (reply.coins < this.coins) this.timesUndone++;
      this.coins = reply.coins;
      if (reply.carried === 5) x = SHOP_X;
      if (reply.carried === 0) x = TREE_X;
    }
  }
}

export class Market {
  traders = [];

  constructor(t, proxy, rooms) {
    this.t = t;
    this.proxy = proxy;
    this.rooms = rooms;
  }

  /** Adds a trader to each room, one after another, so that a round robin scatters them. */
  async addTraders(each = 1) {
    for (const room of this.rooms) {
      for (let count = 0; count < each; count++) {
        this.traders.push(new Trader(this.t, await this.proxy.join("market", room), room));
      }
    }
  }

  /** Waits until every trader has been answered and has sold something since this call. */
  async trading() {
    const since = performance.now();
    const everyTrader = (what, holds) =>
      eventually(what, () => {
        for (const { player } of this.traders) assert.notEqual(player.status, "closed", player.closeCode);
        return this.traders.every(holds);
      }, 120);
    await everyTrader("every trader being answered", (trader) => trader.answeredAt > since);
    const before = this.traders.map((trader) => trader.coins);
    await everyTrader("every trader selling", (trader, at) => trader.coins > before[at]);
  }

  /** Runs `disturb`, and answers each trader's longest wait until all trade again, in ms, sorted. */
  async pausesDuring(disturb) {
    for (const trader of this.traders) trader.longestPauseMs = 0;
    await disturb();
    await this.trading();
    return this.traders.map((trader) => Math.round(trader.longestPauseMs)).sort((a, b) => a - b);
  }

  /** Checks each room's goods and coins, and answers how many figs are in recovery. */
  async audit() {
    const totalsOf = (room) => this.traders.find((each) => each.room === room).player.send("count");
    let recovery = 0;
    for (const totals of await Promise.all(this.rooms.map(totalsOf))) {
      assert.deepEqual([totals.figs, totals.numbers], [FIGS, FIGS]);
      assert.equal(totals.till + totals.earned, COINS);
      assert.equal(totals.earned, totals.sold * 3);
      recovery += totals.recovery;
    }
    return recovery;
  }
}

/** The whole thing behind round-robin HAProxy, with three traders at work in each room. */
export async function startCluster(t, { rooms = 4, ...options } = {}) {
  const { postgres, daemons } = await startHosts(t, options);
  const proxy = await startProxy(t, "haproxy", daemons, ROUND_ROBIN);
  const bots = new Market(t, proxy, Array.from({ length: rooms }, (_, at) => `room-${at}`));
  await bots.addTraders(3);
  await bots.trading();
  return { postgres, daemons, proxy, bots };
}

/** The daemon that runs the most rooms. */
export async function busiest(daemons) {
  const rooms = await Promise.all(daemons.map((daemon) => daemon.metric("roomkeep_rooms")));
  assert.ok(Math.max(...rooms) > 0);
  return daemons[rooms.indexOf(Math.max(...rooms))];
}
