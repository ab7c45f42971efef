import { createElement, type ReactNode, useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { Room } from "../index.js";
import type { ModelSource } from "../view/scene/models.js";
import type { View } from "../view/view.js";
import { PictureContext, type Stay, StayContext } from "./context.js";

export type RoomProviderProps = {
  /** Drawn in place of the children until there is a room. It may call `useConnection`. */
  fallback?: ReactNode;
  /** What `useCargoImage` renders its pictures from. They are read once for each room. */
  models?: Record<string, ModelSource>;
  children?: ReactNode;
} & (
  | {
      /** Called when the provider mounts, which then leaves the room when it unmounts. A new `key` joins anew. */
      join: () => Promise<Room>;
      room?: never;
      view?: never;
    }
  | { /** A room that the page joins and leaves itself. */ room: Room; join?: never; view?: never }
  | { /** The view kit's view, whose room and pictures it takes. */ view: View; join?: never; room?: never }
);

function useNewest<Value>(value: Value): { readonly current: Value } {
  const newest = useRef(value);
  useLayoutEffect(() => {
    newest.current = value;
  });
  return newest;
}

function useJoined(join: (() => Promise<Room>) | undefined): Stay {
  const newestJoin = useNewest(join);
  const joins = join !== undefined;
  const [attempt, setAttempt] = useState(0);
  const [outcome, setOutcome] = useState<Omit<Stay, "rejoin">>({});
  const lastStay = useRef<Promise<unknown>>(Promise.resolve());

  useEffect(() => {
    if (!joins) return;
    let mounted = true;
    // It waits for the last stay to end. StrictMode's trial mount is over by then, and so never joins.
    const joined = lastStay.current.then(() => (mounted ? newestJoin.current?.() : undefined));
    joined.then(
      (room) => mounted && setOutcome({ room }),
      (cause: unknown) => mounted && setOutcome({ error: cause instanceof Error ? cause : new Error(String(cause)) }),
    );
    return () => {
      mounted = false;
      setOutcome((last) => (last.room ?? last.error ? {} : last));
      lastStay.current = joined.then((room) => room?.leave()).catch(() => undefined);
    };
  }, [joins, attempt, newestJoin]);

  const rejoin = useCallback(() => setAttempt((count) => count + 1), []);
  return useMemo(() => ({ ...outcome, rejoin }), [outcome, rejoin]);
}

/** Gives the hooks below it their room. */
export function RoomProvider({ join, room: given, view, models, fallback, children }: RoomProviderProps): ReactNode {
  const joined = useJoined(join);
  const own = given ?? view?.room;
  const stay = useMemo(() => (own ? { room: own, rejoin: joined.rejoin } : joined), [own, joined]);
  const { room } = stay;

  const newestModels = useNewest(models);
  const pictureOf = useMemo(() => {
    if (view) return (kind: string) => view.cargoImage(kind);
    let studio: Promise<(kind: string) => Promise<string | undefined>> | undefined;
    return async (kind: string) => {
      if (!room) return undefined;
      // Only a page that asks for a picture loads the code that renders one.
      studio ??= import("../view/cargo/portraits.js").then(({ portraits }) => portraits(room, newestModels.current ?? {}));
      return (await studio)(kind);
    };
  }, [room, view, newestModels]);

  const content = createElement(PictureContext, { value: pictureOf }, room ? children : fallback);
  return createElement(StayContext, { value: stay }, content);
}
