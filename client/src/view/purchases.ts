import { type Room, RoomError } from "../index.js";

/** Something for sale, as the player sees it. The command's payload is `payload` with the `price`. */
export interface Offer {
  command: string;
  price: number;
  payload?: Readonly<Record<string, unknown>>;
}

/** The next price shows as soon as one is paid, under a finger that may be in the middle of a double tap. */
const DOUBLE_TAP_MS = 600;

/** Buys one thing at a time. */
export class Purchases {
  #readyAtMs = 0;

  constructor(
    readonly room: Room,
    readonly tell: (words: string) => void,
  ) {}

  async buy({ command, price, payload }: Offer): Promise<boolean> {
    if (performance.now() < this.#readyAtMs || this.room.status !== "connected") return false;
    this.#readyAtMs = Infinity;
    try {
      await this.room.send(command, { ...payload, price });
      return true;
    } catch (error) {
      if (!(error instanceof RoomError)) throw error;
      this.tell(error.code === "refused" ? error.message : "The room did not answer. Check your coins");
      return false;
    } finally {
      this.#readyAtMs = performance.now() + DOUBLE_TAP_MS;
    }
  }
}
