// The real room, the real library and the real wasm module, joined by a simulated network on a
// simulated clock. Nothing here depends on how fast the machine is.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { decode, encode } from "@msgpack/msgpack";
import { connect } from "../../client/dist/index.js";
import { eventually, root, undo } from "../live/harness.mjs";
import { SimulatedClock, seeded } from "./clock.mjs";

/** One direction of a TCP connection: each thing is late by its own amount, and none overtakes. */
function lane(clock, delayMs) {
  let lastMs = 0;
  return (deliver) => {
    lastMs = Math.max(lastMs + 1e-6, clock.now() + delayMs());
    clock.after(lastMs - clock.now(), deliver);
  };
}

class Rig {
  clock = new SimulatedClock();
  log = "";
  #child;
  #output;
  #sockets = [];
  #cancelWake;
  #random;

  constructor(game, seed) {
    this.#random = seeded(seed);
    this.#child = spawn(join(root, "build/sanitize/rigs/room_rig"), [resolve(root, game)]);
    this.#child.stderr.setEncoding("utf8").on("data", (text) => (this.log += text));
    this.#child.stdin.on("error", () => {});
    this.#output = this.#child.stdout[Symbol.asyncIterator]();
    this.exit = once(this.#child, "close");
  }

  async stop() {
    this.#child.stdin.end();
    await this.#output.next();
    assert.deepEqual([(await this.exit)[0], this.log], [0, ""]);
  }

  async #ask(...request) {
    const body = encode([Math.ceil(this.clock.now() * 1000), ...request]);
    this.#child.stdin.write(Buffer.concat([Buffer.from(Uint32Array.of(body.length).buffer), body]));
    let answer = Buffer.alloc(0);
    while (answer.length < 4 || answer.length < 4 + answer.readUInt32LE()) {
      const { value } = await this.#output.next();
      if (!value) throw new Error(`the rig ended (${await this.exit}):\n${this.log}`);
      answer = Buffer.concat([answer, value]);
    }
    const [wakeUs, ...outputs] = decode(answer.subarray(4));
    for (const [number, ...output] of outputs) this.#sockets[number].fromRoom(...output);
    this.#cancelWake?.();
    this.#cancelWake = this.clock.after(wakeUs / 1000 - this.clock.now(), () => this.#ask());
  }

  #socketClass(link) {
    const [clock, sockets, ask] = [this.clock, this.#sockets, this.#ask.bind(this)];
    // Each way takes half of the round trip, and up to `jitterMs` more or less in all.
    const delayMs = () => link.rttMs / 2 + (this.#random() - 0.5) * link.jitterMs;
    return class extends EventTarget {
      #number = sockets.push(this) - 1;
      #up = lane(clock, () => delayMs() + link.upExtraMs);
      #down = lane(clock, () => Math.max(delayMs(), link.frozenUntilMs - clock.now()));

      constructor() {
        super();
        link.cut = () => {
          this.close();
          this.fromRoom(1006, "");
        };
        this.#down(() => this.#fire("open"));
      }
      #fire(type, fields) {
        this.dispatchEvent(Object.assign(new Event(type), fields));
      }
      send(bytes) {
        link.sent.push(decode(bytes));
        this.#up(() => ask(this.#number, bytes));
      }
      close() {
        this.#up(() => ask(this.#number));
      }
      fromRoom(what, reason) {
        if (reason !== undefined)
          return this.#down(() => this.#fire("close", { code: what, reason }));
        link.received.push(what.data);
        const deliver = () => this.#fire("message", { data: Uint8Array.from(what.data).buffer });
        this.#down(() => (link.unread ? link.unread.push(deliver) : deliver()));
      }
    };
  }

  /**
   * A player. Her `link` holds what was `sent` and `received`, and its delays, which a test may
   * change. While its `unread` is a list, the room's messages collect there as calls. Until its
   * `frozenUntilMs`, her page sets off no new timer and is sent nothing.
   */
  async join(id, { rttMs = 0, jitterMs = 0, predict = false, ...options } = {}) {
    const link = { rttMs, jitterMs, upExtraMs: 0, frozenUntilMs: 0, sent: [], received: [] };
    const now = () => this.clock.now();
    const after = (ms, run) => this.clock.after(Math.max(ms, link.frozenUntilMs - now()), run);
    const load = async () => readFileSync(join(root, "client/dist/predict.wasm"));
    const room = await this.clock.settle(
      connect("ws://rig/rooms/game/main", {
        token: id,
        WebSocket: this.#socketClass(link),
        clock: { now, after },
        predict: predict === true ? load : predict,
        ...options,
      }),
    );
    if (predict === true) await eventually("the module loading", () => room.predicting);
    const ask = (command, payload) => this.clock.settle(room.send(command, payload));
    return Object.assign(room, { link, ask });
  }
}

/** The test fails if the room logs anything, or a sanitizer speaks. */
export function startRig(t, game, seed = 1) {
  const rig = new Rig(game, seed);
  undo(t, () => rig.stop());
  return rig;
}
