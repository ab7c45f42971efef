import type { Room } from "../index.js";

/** Without a room or an error, it is joining. */
export interface Outcome {
  readonly room?: Room;
  readonly error?: Error;
}

const JOINING: Outcome = {};

/** Settles when every room that a provider has given up is left, and so its guest is free to join another. */
let leaving: Promise<unknown> = Promise.resolve();

/**
 * Joins and leaves for a provider. It is an external store, since React draws a store's change at
 * once, and so `useEvent` listens before the room tells its first news.
 */
export class Joiner {
  #outcome = JOINING;
  readonly #listeners = new Set<() => void>();

  readonly read = (): Outcome => this.#outcome;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Returns a function that leaves. */
  start(join: () => Promise<Room> | undefined): () => void {
    let wanted = true;
    // StrictMode's trial mount is over by the time that this runs, and so never joins.
    const joined = leaving.then(() => (wanted ? join() : undefined));
    joined.then(
      (room) => wanted && this.#tell({ room }),
      (cause: unknown) => wanted && this.#tell({ error: cause instanceof Error ? cause : new Error(String(cause)) }),
    );
    return () => {
      wanted = false;
      this.#tell(JOINING);
      leaving = Promise.allSettled([leaving, joined.then((room) => room?.leave())]);
    };
  }

  #tell(outcome: Outcome): void {
    this.#outcome = outcome;
    for (const listener of this.#listeners) listener();
  }
}
