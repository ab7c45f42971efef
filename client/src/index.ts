/** Roomkeep's client library, for browsers and Node 20. docs/client.md is its manual. */
import { Session } from "./session.js";
import type { ConnectOptions, Room } from "./types.js";

export { RoomError } from "./errors.js";
export { listRooms, quickJoin, type RoomListing } from "./lobby.js";
export type * from "./types.js";

/**
 * Joins the room at a URL such as `wss://example.org/rooms/juice-yard/main`, and resolves once its
 * state is in. A refusal rejects with a RoomError whose `code` is the refusal's name.
 */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Room> {
  const session = new Session(url, options);
  await session.opened;
  return session;
}
