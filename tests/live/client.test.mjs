// The client library against the real daemon, over links that fail as phones' and balancers' do.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { describe, test } from "node:test";
import tls from "node:tls";
import { promisify } from "node:util";
import { decode } from "@msgpack/msgpack";
import { connect, listRooms, quickJoin } from "../../client/dist/index.js";
import {
  WebSocket,
  eventually,
  joinRoom,
  playFor,
  rideOut,
  root,
  scratch,
  startDaemon,
  undo,
} from "./harness.mjs";
import { greet } from "./raw.mjs";

const execute = promisify(execFile);
const startYard = (t) => startDaemon(t, { games: [join(root, "tests/client/yard")] });
const play = (t, at, options) => joinRoom(t, at, { game: "yard", ...options });
const carried = (entity) => entity.get("carrier").items.length;

/**
 * A proxy in front of the daemon. `answer` may give a status to turn a request away with, `prefix`
 * is what it strips from paths and demands of them, and `freeze` makes the open connections mute.
 */
async function startProxy(t, daemon, { answer = () => {}, prefix = "", secure } = {}) {
  const pairs = new Set();
  const proxy = { received: [], requests: [] };
  const serve = (near) => {
    const pair = { near, far: net.connect(daemon.port, "127.0.0.1").setNoDelay() };
    pairs.add(pair);
    near.setNoDelay().on("data", (bytes) => {
      const [, method, path] = /^(GET|POST) (\S+)/.exec(bytes.toString("latin1")) ?? [];
      if (path) {
        proxy.requests.push(path);
        const status = path.startsWith(prefix) ? answer(path) : 404;
        if (status) return near.end(`HTTP/1.1 ${status} No\r\nContent-Length: 0\r\n\r\n`);
        bytes = Buffer.concat([
          Buffer.from(`${method} `),
          bytes.subarray(method.length + 1 + prefix.length),
        ]);
      }
      if (!pair.mute) pair.far.write(bytes);
    });
    pair.far.on("data", (bytes) => pair.mute || (proxy.received.push(bytes), near.write(bytes)));
    near.on("error", () => {}).on("close", () => pair.mute || pair.far.destroy());
    pair.far.on("error", () => {}).on("close", () => pair.mute || near.end());
  };
  const server = secure ? tls.createServer(secure, serve) : net.createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.port = server.address().port;
  proxy.freeze = () => pairs.forEach((pair) => (pair.mute = true));
  proxy.cut = () => pairs.forEach(({ near, far }) => (near.destroy(), far.destroy()));
  undo(t, () => (server.close(), proxy.cut()));
  return proxy;
}

/** A clock whose timers never fire, so that a busy machine cannot make the library give anything up. */
function heldClock() {
  const timers = new Set();
  const after = (delayMs, run) => {
    const timer = { delayMs, run };
    timers.add(timer);
    return () => timers.delete(timer);
  };
  return { timers, now: () => performance.now(), after };
}

async function fillStack(player) {
  await player.send("place", { x: 50, z: 0 });
  await eventually("a full stack", () => carried(player.character) === 4);
  await player.send("place", { x: 30, z: 0 });
}

describe("the client library", { concurrency: true }, () => {
  test("a tab whose timers stop keeps its seat and its stack, and stops walking", async (t) => {
    const daemon = await startYard(t);
    let hidden = false;
    const asleep = [];
    const clock = {
      now: () => performance.now(),
      after(delayMs, run) {
        let wanted = true;
        const wake = () => wanted && run();
        const timer = setTimeout(() => (hidden ? asleep.push(wake) : wake()), delayMs);
        return () => ((wanted = false), clearTimeout(timer));
      },
    };
    const ann = await play(t, daemon, { clock });
    const ben = await play(t, daemon, { predict: false });
    const drops = [];
    ben.on("player.dropped", (event) => drops.push(event));
    ann.on("status", (status) => drops.push(status));
    await fillStack(ann);
    const seen = ben.find(ann.character.id);
    ann.hold("move", { x: 0, y: -1 });
    await eventually("her walk", () => seen.get("velocity").z > 0);

    hidden = true;
    await playFor(ben, 2); // Her last input may be stamped a second ahead, and holds for half of one.
    await eventually("her stopping", () => seen.get("velocity").z === 0);
    const stood = seen.get("transform");
    // The daemon is the slower of the two ends to give up a silent link, and this one began later.
    const silent = await greet(t, daemon, { game: "yard", room: "other" });
    silent.answersPings = false;
    await eventually("a silent link being given up", () => silent.ended);
    assert.ok(asleep.length > 0);
    assert.equal(seen.get("transform"), stood);
    hidden = false;
    for (const wake of asleep) wake();
    await ann.send("read");
    assert.deepEqual([drops, carried(seen)], [[], 4]);
  });

  test("a link that goes silent is noticed, and replaced before the room drops her", async (t) => {
    const proxy = await startProxy(t, await startYard(t));
    const ann = await play(t, proxy);
    await fillStack(ann);
    const { character } = ann;
    let counted;
    await rideOut([ann], () => {
      proxy.freeze();
      counted = ann.send("count");
    });
    assert.deepEqual([await counted, ann.character, carried(character)], [1, character, 4]);
  });

  test("a hello that she gave up on, and that comes after her next, changes nothing", async (t) => {
    const sockets = [];
    class Phone extends WebSocket {
      constructor(...args) {
        super(...args);
        this.stuck = sockets.push(this) === 2;
      }
      send(bytes) {
        if (!this.stuck) return super.send(bytes);
        const hello = Buffer.from(bytes);
        this.deliver = () => super.send(hello);
        this.emit("error", new Error("the network changed"));
      }
      close() {
        if (!this.stuck) super.close();
      }
    }
    const ann = await play(t, await startYard(t), { WebSocket: Phone, predict: false });
    await rideOut([ann], () => sockets[0].terminate());
    await fillStack(ann);
    sockets[1].deliver();
    const stateOf = ({ readyState }) => readyState;
    await eventually("one of them closing", () => sockets.slice(1).map(stateOf).includes(WebSocket.CLOSED));
    await ann.send("read");
    assert.deepEqual([sockets.length, carried(ann.character)], [3, 4]);
  });

  test("502 and 503 are outlasted, with growing waits, by the socket and the module", async (t) => {
    const refusals = { socket: [], module: [] };
    const answer = (path) => {
      const times = refusals[path.endsWith(".wasm") ? "module" : "socket"];
      return (
        times.length < (times === refusals.socket ? 5 : 2) &&
        502 + (times.push(performance.now()) % 2)
      );
    };
    const ann = await play(t, await startProxy(t, await startYard(t), { answer }));
    await eventually("prediction", () => ann.predicting);
    assert.deepEqual([refusals.socket.length, refusals.module.length], [5, 2]);
    assert.ok(refusals.socket[4] - refusals.socket[3] >= 390);
  });

  test("players who lose a host together back off, and do not come back together", async (t) => {
    const daemon = await startYard(t);
    const players = await Promise.all(
      Array.from({ length: 12 }, async () => {
        // A wait is read off the timer that makes the attempt, so a busy machine cannot add to it.
        const waits = [];
        let firedAfterMs;
        const clock = {
          now: () => performance.now(),
          after(delayMs, run) {
            const timer = setTimeout(() => ((firedAfterMs = delayMs), run()), delayMs);
            return () => clearTimeout(timer);
          },
        };
        class Noted extends WebSocket {
          constructor(...args) {
            super(...args);
            if (firedAfterMs !== undefined) waits.push(firedAfterMs);
          }
        }
        return Object.assign(await play(t, daemon, { clock, WebSocket: Noted, predict: false }), { waits });
      }),
    );
    await rideOut(players, async () => {
      for (const { waits } of players) waits.length = 0;
      await daemon.stop();
      await eventually("six attempts each", () => players.every(({ waits }) => waits.length >= 6));
      await daemon.start();
    });

    const nth = (attempt) => players.map(({ waits }) => waits[attempt]);
    assert.ok(Math.max(...nth(0)) < Math.min(...nth(5)), `${nth(0)} and then ${nth(5)}`);
    assert.ok(nth(5).every((ms) => ms >= 750 && ms <= 1500), String(nth(5)));
    assert.equal(new Set(nth(5)).size, players.length);
    assert.ok(Math.max(...nth(5)) - Math.min(...nth(5)) > 100, String(nth(5)));
  });

  test("a host that stays away is named, with the last cause", async (t) => {
    const proxy = await startProxy(t, await startYard(t), { answer: () => 503 });
    const clock = heldClock();
    const joining = play(t, proxy, { clock, connectTimeoutMs: 54_321 });
    const timerOf = (fits) => [...clock.timers].find(({ delayMs }) => fits(delayMs));
    await eventually("the wait for a retry", () => proxy.requests.length > 0 && timerOf((ms) => ms < 1000));
    timerOf((ms) => ms === 54_321).run();
    await assert.rejects(joining, { code: "unreachable", message: /\/rooms\/yard\/main: .*503/ });
  });

  test("the lobby, the room and the module are all found under a path prefix", async (t) => {
    const proxy = await startProxy(t, await startYard(t), { prefix: "/games/eu" });
    const game = `http://127.0.0.1:${proxy.port}/games/eu/rooms/yard`;
    const ann = await connect(await quickJoin(game), { WebSocket });
    undo(t, () => ann.leave());
    await eventually("prediction", () => ann.predicting);
    const listed = await eventually("a listing", async () =>
      (await listRooms(game)).find((room) => room.players),
    );
    assert.deepEqual(listed, { id: ann.id, players: 1, maxPlayers: 16 });
    await assert.rejects(quickJoin(`${game}s`), { code: "no-such-game" });
  });

  test("it plays and predicts over wss", async (t) => {
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratch(t), name));
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
    const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
    await execute("openssl", ["req", "-x509", ...kind, ...subject, "-keyout", key, "-out", cert]);
    const secure = { key: readFileSync(key), cert: readFileSync(cert) };
    const proxy = await startProxy(t, await startYard(t), { secure });
    // Node reads the certificates that it trusts as it starts, so the player is a process.
    const player = `
      import WebSocket from "ws";
      import { connect } from "./client/dist/index.js";
      const room = await connect("wss://127.0.0.1:${proxy.port}/rooms/yard/main", { WebSocket });
      await new Promise((resolve) => room.on("update", () => room.predicting && resolve()));
      console.log(await room.send("echo", { text: "over TLS" }));
      await room.leave();`;
    const options = {
      cwd: root,
      env: { ...process.env, NODE_EXTRA_CA_CERTS: cert },
      timeout: 120_000,
    };
    const { stdout } = await execute(
      process.execPath,
      ["--input-type=module", "-e", player],
      options,
    );
    assert.equal(stdout, "over TLS\n");
  });

  test("a final refusal is readable, and ends the retries", async (t) => {
    const proxy = await startProxy(t, await startYard(t));
    const clock = heldClock();
    await assert.rejects(play(t, proxy, { clock, token: "forged" }), {
      code: "bad-token",
      message: /^bad-token: \w/,
    });
    await assert.rejects(play(t, proxy, { clock, game: "chess" }), { code: "no-such-game" });
    const first = await play(t, proxy, { clock, predict: false });
    assert.ok(clock.timers.size > 0);
    await play(t, proxy, { clock: heldClock(), token: first.token, predict: false });
    await eventually("the first tab closing", () => first.status === "closed");
    assert.deepEqual([...clock.timers], [], "a retry would need a timer");
    assert.deepEqual([first.closeCode, proxy.requests.length], ["replaced", 4]);
  });

  test("a pending send settles: answered once after a cut, refused, timed out or left", async (t) => {
    const daemon = await startYard(t);
    const proxy = await startProxy(t, daemon);
    const [ann, ben] = [await play(t, proxy), await play(t, daemon, { sendTimeoutMs: 3000 })];
    const coins = () => ben.find(ann.character.id).get("wallet").coins;
    const first = ann.send("count");
    proxy.cut();
    assert.deepEqual([await first, await ann.send("count")], [1, 2]);
    await eventually("her coins", () => coins() === 2);
    await assert.rejects(ann.send("cuont"), { code: "refused", message: /"count"/ });

    await daemon.stop("SIGKILL");
    const [hers, his] = [ann.send("count"), ben.send("count")];
    await Promise.all([
      assert.rejects(hers, { code: "left" }),
      assert.rejects(his, { code: "timeout" }),
      ann.leave(),
    ]);
  });

  test("a reader that stalls is sent no more, holds no one up, and catches up by a snapshot", async (t) => {
    const daemon = await startYard(t);
    const proxy = await startProxy(t, daemon);
    let socket;
    class Watched extends WebSocket {
      constructor(...args) {
        super(...args);
        socket = this;
      }
    }
    const [ann, ben] = [
      await play(t, daemon),
      await play(t, proxy, { WebSocket: Watched, clock: heldClock(), predict: false }),
    ];
    ann.hold("move", { x: -1, y: 0 });
    const seen = ben.find(ann.character.id);
    await eventually("her walk", () => seen.get("transform").x < -3);
    const types = [];
    socket.on("message", (data) => types.push(decode(data)[0]));
    socket.pause();
    const { tick } = ann;
    await eventually("four seconds of her play", () => ann.tick > tick + 240);
    socket.resume();
    await eventually("his catching up", () => ben.tick > tick + 240);
    const snapshotAt = types.indexOf(3);
    assert.ok(snapshotAt > 0 && snapshotAt <= 48, `the snapshot was message ${snapshotAt}`);
    assert.ok(seen.get("transform").x < -15);
  });

  test("what she may not see is in none of her bytes", async (t) => {
    const daemon = await startYard(t);
    const [early, late] = [await startProxy(t, daemon), await startProxy(t, daemon)];
    const [ann, ben] = [await play(t, daemon), await play(t, early, { predict: false })];
    const heard = [];
    for (const topic of ["hidden", "whisper"]) ann.on(topic, ({ text }) => heard.push(text));
    const note = await ann.send("hide", { text: "quince" });
    const cy = await play(t, late, { predict: false });
    await Promise.all([ben.send("read"), cy.send("read")]);

    heard.push(note.kind, note.get("sign").text, ann.character.get("diary").text);
    assert.deepEqual(heard, Array(5).fill("quince"));
    assert.deepEqual(
      [ben.find(note.id), cy.find(ann.character.id).get("diary")],
      [undefined, undefined],
    );
    for (const { received } of [early, late]) {
      const bytes = Buffer.concat(received).toString("latin1");
      assert.match(bytes, /predictedSystem/);
      assert.doesNotMatch(bytes, /quince|marzipan|game\.command/);
    }
  });
});
