// Time that passes only when a test says so.
import { setImmediate as turn } from "node:timers/promises";

/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed) {
  let state = seed;
  return () => (state = (state * 48271 + 11) % 2147483647) / 2147483647;
}

export class SimulatedClock {
  #nowMs = 1000;
  #calls = [];

  now() {
    return this.#nowMs;
  }

  after(delayMs, run) {
    const call = { atMs: this.#nowMs + Math.max(0, delayMs), run };
    const before = this.#calls.findLastIndex(({ atMs }) => atMs <= call.atMs);
    this.#calls.splice(before + 1, 0, call);
    return () => (this.#calls = this.#calls.filter((each) => each !== call));
  }

  /** Runs each call that falls due, and what it sets off, before the next. */
  async pass(ms) {
    const endMs = this.#nowMs + ms;
    await turn();
    while (this.#calls[0]?.atMs <= endMs) {
      const call = this.#calls.shift();
      this.#nowMs = call.atMs;
      await call.run();
      await turn();
    }
    this.#nowMs = endMs;
  }

  /** Passes time until the promise settles, and answers it. */
  async settle(promise, limitMs = 120_000) {
    let settled = false;
    promise.finally(() => (settled = true)).catch(() => {});
    for (let ms = 0; !settled; ms += 5) {
      if (ms > limitMs) throw new Error(`it had not settled after ${limitMs} ms`);
      await this.pass(5);
    }
    return promise;
  }
}
