/** From a page at /play/GAME/ to a game on the screen: which room, who she is, and what went wrong. */
import { connect, type ConnectOptions, quickJoin, type Room, RoomError } from "../index.js";
import { defineElements } from "./hud/hud.js";
import { describeClose, Notice } from "./hud/messages.js";
import { createView, type View, type ViewOptions } from "./view.js";

export interface JoinOptions extends ConnectOptions {
  /** The game's `/rooms/GAME` address. By default it is worked out from the page's own. */
  gameUrl?: string;
  /** By default the page's `?room=`, or "main", or when that is full any room with a seat. */
  room?: string;
}

const GUESTS_PER_BROWSER = 16;

/** Storage throws where the browser forbids it. She is then a new guest at each visit. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** Takes a lock until the page goes, or answers false where another tab has it. */
function tryLock(name: string): Promise<boolean> {
  return new Promise((resolve) => {
    navigator.locks
      .request(name, { ifAvailable: true }, (lock) => {
        resolve(Boolean(lock));
        return lock && new Promise(() => undefined);
      })
      .catch(() => {
        resolve(true);
      });
  });
}

/** Where this tab keeps its guest's token. Each open tab has its own, so two tabs are two players. */
async function claimGuestKey(gameUrl: string): Promise<string> {
  const key = (guest: number) => `roomkeep.guest.${String(guest)}:${gameUrl}`;
  for (let guest = 0; "locks" in navigator && guest < GUESTS_PER_BROWSER; guest++) {
    if (await tryLock(key(guest))) return key(guest);
  }
  return key(0);
}

function isRefusal(error: unknown, code: string): boolean {
  return error instanceof RoomError && error.code === code;
}

async function connectAsGuest(url: string, key: string, options: ConnectOptions): Promise<Room> {
  const token = withStorage((storage) => storage.getItem(key));
  const room = await connect(url, { ...options, token }).catch((error: unknown) => {
    // The token was another store's, as when a developer has deleted hers.
    if (token && isRefusal(error, "bad-token")) return connect(url, options);
    throw error;
  });
  withStorage((storage) => {
    storage.setItem(key, room.token);
  });
  return room;
}

/** Joins a room of the game whose page this is, as the guest that this browser was last time. */
export async function joinRoom(options: JoinOptions = {}): Promise<Room> {
  const page = new URL(location.href);
  const [, prefix, game] = /^(.*)\/play\/([\w-]+)\//.exec(page.pathname) ?? [];
  if (!options.gameUrl && !game) throw new Error('This page is not under /play/GAME/, so it must pass "gameUrl".');
  const gameUrl = new URL(options.gameUrl ?? `${prefix}/rooms/${game}`, page).href;
  const guestKey = options.token ? undefined : await claimGuestKey(gameUrl);
  const enter = (url: string) => (guestKey ? connectAsGuest(url, guestKey, options) : connect(url, options));
  const chosen = options.room ?? page.searchParams.get("room");
  return enter(`${gameUrl.replace(/^http/, "ws")}/${encodeURIComponent(chosen ?? "main")}`).catch(
    async (error: unknown) => {
      if (chosen === null && isRefusal(error, "room-full")) return enter(await quickJoin(gameUrl));
      throw error;
    },
  );
}

/** The address at which a friend joins this room. */
export function inviteLink(room: Room): string {
  return new URL(`?room=${room.id}`, location.href).href;
}

/**
 * Joins a room and draws it. A failure is shown on the page, and the promise rejects with it.
 * `?quality=low` or `high` in the page's address overrides the option.
 */
export async function play(options: ViewOptions & JoinOptions = {}): Promise<View> {
  defineElements();
  const notice = (options.parent ?? document.body).appendChild(new Notice());
  notice.show({ words: "Joining…" });
  let room: Room | undefined;
  try {
    room = await joinRoom(options);
    const asked = new URLSearchParams(location.search).get("quality");
    const view = await createView(room, {
      ...options,
      quality: asked === "low" || asked === "high" ? asked : options.quality,
    });
    notice.remove();
    return view;
  } catch (error) {
    const why = error instanceof Error ? error.message : String(error);
    notice.show({
      words: error instanceof RoomError ? describeClose(error.code) : `The game cannot start: ${why}`,
      retry: "Try again",
    });
    void room?.leave();
    throw error;
  }
}
