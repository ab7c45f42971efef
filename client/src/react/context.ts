import { createContext, useCallback, useContext, useMemo, useSyncExternalStore } from "react";
import { type CloseCode, type Room, RoomError, type Status } from "../index.js";
import type { Outcome } from "./joiner.js";

/** What a provider knows of its room. */
export interface Stay extends Outcome {
  readonly rejoin: () => void;
}

export const StayContext = createContext<Stay | undefined>(undefined);

/** Returns the URL of a kind's picture. */
export const PictureContext = createContext<((kind: string) => Promise<string | undefined>) | undefined>(undefined);

function useStay(): Stay {
  const stay = useContext(StayContext);
  if (!stay) throw new Error("Roomkeep's hooks need a <RoomProvider> above them.");
  return stay;
}

/** The room, to act on. A change in the room does not draw the component again. */
export function useRoom(): Room {
  const { room } = useStay();
  if (!room) throw new Error("There is no room yet. A <RoomProvider>'s fallback can call only useConnection.");
  return room;
}

export interface Connection {
  readonly status: "joining" | Status;
  /** Why the room closed, or refused the player. */
  readonly closeCode: CloseCode | undefined;
  /** The sentence that came with the close, such as the game's words for a kick. */
  readonly closeDetail: string | undefined;
  /** What `join` rejected with. */
  readonly error: Error | undefined;
  /** The room stands still, because it cannot save. */
  readonly paused: boolean;
  /** Leaves, and calls the provider's `join` again. */
  readonly rejoin: () => void;
}

export function useConnection(): Connection {
  const { room, error, rejoin } = useStay();
  const subscribe = useCallback(
    (changed: () => void) => {
      const stops = [room?.on("status", changed), room?.on("paused", changed)];
      return () => stops.forEach((stop) => stop?.());
    },
    [room],
  );
  const readStatus = () => room?.status ?? (error ? "closed" : "joining");
  const readPaused = () => room?.paused ?? false;
  const status = useSyncExternalStore(subscribe, readStatus, readStatus);
  const paused = useSyncExternalStore(subscribe, readPaused, readPaused);
  const refusal = error instanceof RoomError ? error : undefined;
  const closeCode = room?.closeCode ?? (refusal?.code as CloseCode | undefined);
  const closeDetail = room?.closeDetail ?? refusal?.detail;
  return useMemo(
    () => ({ status, closeCode, closeDetail, error, paused, rejoin }),
    [status, closeCode, closeDetail, error, paused, rejoin],
  );
}
