/**
 * A creator's mistakes in what the page draws. Each is told once, and the page goes on with a
 * stand-in, since one bad model must not stop the game.
 */
export class Problems {
  /** The errors so far, which `<rk-status>` shows. A deployed page has none. */
  readonly errors: string[] = [];
  readonly #told = new Set<string>();

  constructor(readonly development: boolean) {}

  /** An uncaught error in development, and a warning when deployed. */
  error(message: string): void {
    if (!this.#isNew(message)) return;
    if (this.development) {
      this.errors.push(message);
      // By this name, the daemon's banner for a script's mistakes leaves it to `<rk-status>`.
      reportError(Object.assign(new Error(message), { name: "ViewError" }));
    } else {
      console.warn(message);
    }
  }

  /** A warning in development, and nothing when deployed. */
  hint(message: string): void {
    if (this.development && this.#isNew(message)) console.warn(message);
  }

  #isNew(message: string): boolean {
    return !this.#told.has(message) && Boolean(this.#told.add(message));
  }
}
