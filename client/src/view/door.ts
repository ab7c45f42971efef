/** From a page at /play/GAME/ into a room: which room, and as whom. */
import { isRoomId } from "../address.js";
import { connect, type ConnectOptions, quickJoin, type Room, RoomError } from "../index.js";
import { Guest } from "./guest.js";
import { recall, remember } from "./storage.js";

export interface JoinOptions extends ConnectOptions {
  /** The game's `/rooms/GAME` address. By default it is worked out from the page's own. */
  gameUrl?: string;
  /** By default the tab's last room, the page's `?room=`, "main", or when that is full any room with a seat. */
  room?: string;
  /** Lists of words. A new guest's name is one word from each, at random. */
  guestNames?: readonly (readonly string[])[];
}

/** How a player came to be in a room. */
export interface Arrival {
  /** She is a new guest, and followed a friend's link. */
  invited: boolean;
  /** The browser's first guest was playing in another tab. */
  extraGuest: boolean;
}

export const arrivals = new WeakMap<Room, Arrival>();

/** The page's `?room=` can be no room's id. */
export class BrokenLinkError extends Error {
  override readonly name = "BrokenLinkError";
}

export function isRefusal(error: unknown, ...codes: RoomError["code"][]): boolean {
  return error instanceof RoomError && codes.includes(error.code);
}

/** The address at which a friend joins this room. */
export function inviteLink(room: Room): string {
  return new URL(`?room=${room.id}`, location.href).href;
}

/** The page's `?room=`, without the end of the sentence that the link was pasted from. */
function readInvitation(): string | undefined {
  const [, id] = /^\s*([\p{L}\p{N}_-]*)/u.exec(new URLSearchParams(location.search).get("room") ?? "") ?? [];
  return id === "" ? undefined : id;
}

function wasLinkFollowed(): boolean {
  const entry = performance.getEntriesByType("navigation").at(0) as PerformanceNavigationTiming | undefined;
  return entry?.type === "navigate";
}

const anyOf = (words: readonly string[]) => words[Math.floor(Math.random() * words.length)];

export class Door {
  readonly #invitation = readInvitation();
  /** A tab keeps its last room for each invitation, so that a reload after a move or an overflow returns there. */
  readonly #lastRoomKey: string;

  private constructor(
    readonly gameUrl: string,
    readonly guest: Guest | undefined,
    readonly options: JoinOptions,
  ) {
    this.#lastRoomKey = `roomkeep.room.${this.#invitation ?? ""}:${gameUrl}`;
  }

  static async find(options: JoinOptions): Promise<Door> {
    const [, prefix, game] = /^(.*)\/play\/([\w-]+)\//.exec(location.pathname) ?? [];
    if (!options.gameUrl && !game) throw new Error('This page is not under /play/GAME/, so it must pass "gameUrl".');
    const gameUrl = new URL(options.gameUrl ?? `${prefix}/rooms/${game}`, location.href).href;
    return new Door(gameUrl, options.token ? undefined : await Guest.claim(gameUrl), options);
  }

  /** Whether the player may go to another room than the one that refused her. */
  get hasOthers(): boolean {
    return this.options.room === undefined;
  }

  async enter(): Promise<Room> {
    if (this.options.room !== undefined) return this.#enterRoom(this.options.room);
    const last = this.#invitation && wasLinkFollowed() ? undefined : recall("sessionStorage", this.#lastRoomKey);
    if (last === undefined) return this.#enterFirst();
    return this.#enterRoom(last).catch((error: unknown) => {
      if (isRefusal(error, "not-admitted", "damaged")) return this.#enterFirst();
      throw error;
    });
  }

  /** Enters any room with a free seat. */
  async enterAnother(): Promise<Room> {
    return this.#connect(await quickJoin(this.gameUrl));
  }

  async #enterFirst(): Promise<Room> {
    const invitation = this.#invitation;
    if (invitation !== undefined && !isRoomId(invitation)) throw new BrokenLinkError("the link names no room");
    return this.#enterRoom(invitation ?? "main").catch((error: unknown) => {
      if (invitation === undefined && isRefusal(error, "room-full")) return this.enterAnother();
      throw error;
    });
  }

  #enterRoom(id: string): Promise<Room> {
    return this.#connect(`${this.gameUrl}/${encodeURIComponent(id)}`);
  }

  async #connect(url: string): Promise<Room> {
    const { guest, options } = this;
    const room = await (guest?.connect(url, options, options.guestNames?.map(anyOf).join(" ")) ?? connect(url, options));
    const invited = this.#invitation !== undefined && guest?.isNew === true && options.name === undefined;
    arrivals.set(room, { invited, extraGuest: Boolean(guest?.number) });
    const noteRoom = () => {
      remember("sessionStorage", this.#lastRoomKey, room.id);
    };
    noteRoom();
    room.on("status", noteRoom);
    return room;
  }
}

/** Joins a room of the game whose page this is, as the guest that this tab was last time. */
export async function joinRoom(options: JoinOptions = {}): Promise<Room> {
  return (await Door.find(options)).enter();
}
