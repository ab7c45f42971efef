import { createElement, type ReactNode, useCallback, useEffect, useMemo, useState, useSyncExternalStore } from "react";
import type { Room } from "../index.js";
import type { ModelSource } from "../view/scene/models.js";
import type { View } from "../view/view.js";
import { PictureContext, type Stay, StayContext } from "./context.js";
import { Joiner } from "./joiner.js";
import { useNewest } from "./newest.js";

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
  | { room: Room; join?: never; view?: never }
  | { view: View; join?: never; room?: never }
);

function useJoined(join: (() => Promise<Room>) | undefined): Stay {
  const newestJoin = useNewest(join);
  const joins = join !== undefined;
  const [attempt, setAttempt] = useState(0);
  const [joiner] = useState(() => new Joiner());
  const outcome = useSyncExternalStore(joiner.subscribe, joiner.read, joiner.read);
  useEffect(() => {
    if (joins) return joiner.start(() => newestJoin.current?.());
  }, [joiner, joins, attempt, newestJoin]);
  const rejoin = useCallback(() => setAttempt((count) => count + 1), []);
  return useMemo(() => ({ ...outcome, rejoin }), [outcome, rejoin]);
}

/** Gives the hooks below it a room: one that it joins, one that the page has, or a view's. */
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
      studio ??= import("../view/cargo/portraits.js").then(({ portraits }) =>
        portraits(room, newestModels.current ?? {}),
      );
      return (await studio)(kind);
    };
  }, [room, view, newestModels]);

  const content = createElement(PictureContext, { value: pictureOf }, room ? children : fallback);
  return createElement(StayContext, { value: stay }, content);
}
