import type { Clock } from "./types.js";

export const systemClock: Clock = {
  now: () => performance.now(),
  after(delayMs, run) {
    // A longer delay would overflow, and fire at once.
    const timer = setTimeout(run, Math.min(Math.ceil(delayMs), 2 ** 31 - 1));
    return () => clearTimeout(timer);
  },
};

/** One waiting call at most: setting it again forgets the last. */
export class Alarm {
  readonly #clock: Clock;
  #cancel: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get pending(): boolean {
    return this.#cancel !== undefined;
  }

  set(delayMs: number, run: () => void): void {
    this.clear();
    this.#cancel = this.#clock.after(delayMs, () => {
      this.#cancel = undefined;
      run();
    });
  }

  clear(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }
}

/**
 * The wait before a retry. A deploy takes under a second and a failover about five, so the first
 * dozen stay short. The jitter keeps a host's players from all returning in one instant.
 */
export function backoffMs(failures: number): number {
  const ceilingMs = Math.min(100 * 2 ** failures, failures < 12 ? 1500 : 8000);
  return (ceilingMs * (1 + Math.random())) / 2;
}
