import { httpUrl, roomUrl } from "./address.js";
import { RoomError } from "./errors.js";

export interface RoomListing {
  readonly id: string;
  readonly players: number;
  readonly maxPlayers: number;
}

function gameUrl(url: string | URL): URL {
  const result = httpUrl(url);
  result.pathname = result.pathname.replace(/\/$/, "");
  return result;
}

async function ask(url: URL, method: string): Promise<unknown> {
  const response = await fetch(url, { method }).catch((error: unknown) => {
    throw new RoomError("unreachable", `cannot reach ${url.href}: ${String(error)}`);
  });
  if (response.ok) return response.json();
  const code = response.status === 404 ? "no-such-game" : "unreachable";
  throw new RoomError(code, `${url.href} answered ${response.status}: ${await response.text()}`);
}

/** The public rooms of the game at a URL such as `https://example.org/rooms/juice-yard`. */
export async function listRooms(game: string | URL): Promise<RoomListing[]> {
  return ((await ask(gameUrl(game), "GET")) as { rooms: RoomListing[] }).rooms;
}

/** The URL, for `connect`, of one of that game's rooms with a free seat. */
export async function quickJoin(game: string | URL): Promise<string> {
  const url = gameUrl(game);
  const { room } = (await ask(url, "POST")) as { room: string };
  url.pathname += `/${room}`;
  return roomUrl(url).href;
}
