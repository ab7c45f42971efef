import { useCallback, useRef, useSyncExternalStore } from "react";
import type { Room } from "../index.js";
import { useRoom } from "./context.js";

function isData(value: unknown): value is Record<string, unknown> {
  return Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);
}

/** Lists and plain objects are compared by what they hold, and entities by identity. */
function isSame(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!isData(a) || !isData(b) || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && isSame(a[key], b[key]));
}

/** What `read` returns, read again after each update. The component draws again only when that differs. */
export function useRoomValue<Value>(read: (room: Room) => Value): Value {
  const room = useRoom();
  const subscribe = useCallback(
    (changed: () => void) => {
      const stops = [room.on("update", changed), room.on("status", changed)];
      return () => stops.forEach((stop) => stop());
    },
    [room],
  );
  const last = useRef<{ value: Value }>(undefined);
  return useSyncExternalStore(subscribe, () => {
    const value = read(room);
    if (!last.current || !isSame(last.current.value, value)) last.current = { value };
    return last.current.value;
  });
}
