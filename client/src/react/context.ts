import { createContext, useCallback, useContext, useMemo, useSyncExternalStore } from "react";
import { type CloseCode, type Room, RoomError, type Status } from "../index.js";

/** What a provider knows of its room. Without a room or an error, it is joining. */
export interface Stay {
  readonly room?: Room;
  readonly error?: Error;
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
  const status = useSyncExternalStore(subscribe, () => room?.status ?? (error ? "closed" : "joining"), () => "joining" as const);
  const paused = useSyncExternalStore(subscribe, () => room?.paused ?? false, () => false);
  const closeCode = room?.closeCode ?? (error instanceof RoomError ? (error.code as CloseCode) : undefined);
  return useMemo(() => ({ status, closeCode, error, paused, rejoin }), [status, closeCode, error, paused, rejoin]);
}
