import type { CloseCode } from "./types.js";

/** Why a join or a command failed. */
export class RoomError extends Error {
  override readonly name = "RoomError";

  constructor(
    /** A close's name or, for a command, one of the other three. */
    readonly code: CloseCode | "refused" | "timeout" | "moved",
    message: string,
    /** The sentence that came with a close, such as the game's words for a kick. */
    readonly detail?: string,
  ) {
    super(message);
  }
}

/** Shows a listener's error as an uncaught one, without unwinding the library's own work. */
export function throwLater(error: unknown): void {
  queueMicrotask(() => {
    throw error;
  });
}
