// tests/bench/game on Colyseus, with no saving. It is written as that library's documentation
// advises, and to be cheap: a fixed timestep, narrow schema types, numbered message types, binary
// input, server-only fields kept out of the schema, and one event message for each patch.
//
// It talks to the benchmark over Node's IPC channel, so that measuring adds nothing to its port.
import { matchMaker, Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const TICK_RATE = 60;
const SPEED = 5;
const RADIUS = 1.5;
const STACK = 12;
const STOCK = 64;
const MOVE_TICKS = 9;
const STAMINA = { maximum: 100, drain: 25, regen: 20, delayTicks: 30 };
const BOX = 0;
const MESSAGE = { input: 0, moved: 1 };

const Player = schema(
  { x: t.float32(), z: t.float32(), yaw: t.angle(), stamina: t.float32(), stack: t.array("uint8") },
  "Player",
);
const Station = schema(
  { x: t.float32(), z: t.float32(), gives: t.boolean(), count: t.uint8() },
  "Station",
);
const State = schema({ players: t.map(Player), stations: t.array(Station) }, "State");

/** Tick gaps are counted in steps of 0.1 ms, up to a second. */
const totals = { ticks: 0, gaps: new Uint32Array(10_001) };

class BenchRoom extends Room {
  maxClients = 8;
  patchRate = 50;
  seatReservationTimeout = 120;
  state = new State();
  #bodies = new Map();
  #posts = [];
  #moves = [];
  #lastTickMs = 0;

  onCreate() {
    for (let index = 0; index < 6; index++) {
      const [x, z] = [Math.cos, Math.sin].map((part) => 8 * part((index * Math.PI) / 3));
      const gives = index % 2 === 0;
      const station = new Station({ x, z, gives, count: gives ? STOCK : 0 });
      this.state.stations.push(station);
      this.#posts.push({ id: `${gives ? "source" : "sink"}-${(index >> 1) + 1}`, x, z, station });
    }
    this.onMessageBytes(MESSAGE.input, (client, bytes) => this.#steer(client, bytes));
    this.setFixedTimestep(({ dt, tick }) => this.#step(dt, tick), TICK_RATE);
  }

  onJoin({ sessionId: id }) {
    const player = new Player({ x: 0, z: 0, yaw: 0, stamina: STAMINA.maximum });
    this.state.players.set(id, player);
    this.#bodies.set(id, { id, player, moveX: 0, moveY: 0, regenTick: 0, moveTick: 0 });
  }

  onLeave({ sessionId }) {
    this.state.players.delete(sessionId);
    this.#bodies.delete(sessionId);
  }

  onBeforePatch() {
    if (this.#moves.length === 0) return;
    this.broadcast(MESSAGE.moved, this.#moves, { afterNextPatch: true });
    this.#moves = [];
  }

  #steer(client, bytes) {
    const [x, y] = [bytes.readFloatLE(0), bytes.readFloatLE(4)];
    const length = Math.max(1, Math.sqrt(x * x + y * y));
    if (!Number.isFinite(length)) return;
    const body = this.#bodies.get(client.sessionId);
    body.moveX = x / length;
    body.moveY = y / length;
    if (x !== 0 || y !== 0) body.player.yaw = Math.atan2(-x, y);
  }

  #step(seconds, tick) {
    this.#countTick();
    for (const body of this.#bodies.values()) {
      this.#walk(body, seconds, tick);
      if (tick >= body.moveTick) this.#trade(body, tick);
    }
    if (tick % TICK_RATE === 0) {
      for (const { station } of this.#posts) station.count = station.gives ? STOCK : 0;
    }
  }

  #walk(body, seconds, tick) {
    const { player } = body;
    if (body.moveX !== 0 || body.moveY !== 0) {
      player.x += body.moveX * SPEED * seconds;
      player.z -= body.moveY * SPEED * seconds;
      player.stamina = Math.max(0, player.stamina - STAMINA.drain * seconds);
      body.regenTick = tick + STAMINA.delayTicks;
    } else if (tick >= body.regenTick && player.stamina < STAMINA.maximum) {
      player.stamina = Math.min(STAMINA.maximum, player.stamina + STAMINA.regen * seconds);
    }
  }

  #trade(body, tick) {
    const { x, z, stack } = body.player;
    for (const post of this.#posts) {
      if ((post.x - x) ** 2 + (post.z - z) ** 2 > RADIUS ** 2) continue;
      const { station } = post;
      if (station.gives && station.count > 0 && stack.length < STACK) {
        station.count--;
        stack.push(BOX);
        this.#moves.push({ from: post.id, to: body.id, cargo: BOX });
      } else if (!station.gives && station.count < STOCK && stack.length > 0) {
        station.count++;
        this.#moves.push({ from: body.id, to: post.id, cargo: stack.pop() });
      } else {
        continue;
      }
      body.moveTick = tick + MOVE_TICKS;
      return;
    }
  }

  #countTick() {
    const now = performance.now();
    if (this.#lastTickMs) totals.gaps[Math.min(10_000, Math.ceil((now - this.#lastTickMs) * 10))]++;
    this.#lastTickMs = now;
    totals.ticks++;
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("bench", BenchRoom);
await server.listen(0, "127.0.0.1");

/** Reserves seats, as the HTTP matchmaker would, and returns the path of each one's socket. */
async function reserve(count) {
  const paths = [];
  while (paths.length < count) {
    const { processId, roomId, sessionId } = await matchMaker.joinOrCreate("bench");
    paths.push(`/${processId}/${roomId}?sessionId=${sessionId}`);
  }
  return paths;
}

process.on("message", async ({ seats }) => {
  process.send(seats ? await reserve(seats) : { ticks: totals.ticks, gaps: [...totals.gaps] });
});
process.on("disconnect", () => process.exit());
process.send({ port: transport.server.address().port });
