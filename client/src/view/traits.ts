/** The engine's traits as the kit reads them. */
import type { EngineTraits, Entity, Good } from "../index.js";
import type { Triple } from "./scene/sculpt.js";

export interface Placement {
  socket?: string;
  position?: Triple;
  rotation?: Triple;
  scale?: number | Triple;
}

export interface Footprint {
  size?: readonly [number, number] | null;
  radius?: number | null;
}

export interface Station {
  direction: "to-carrier" | "to-store";
  activation: "overlap" | "interact";
  radius: number;
  store: "own" | "recovery";
  enabled: boolean;
  accepts?: { cargo?: string[]; tags?: string[] } | null;
  targets?: { players?: boolean; tags?: string[] } | null;
  prompt?: string | null;
}

interface Traits extends Omit<EngineTraits, "carrier"> {
  carrier: { capacity: number; items: readonly Good[]; placement?: Placement | null };
  cargoStation: Station;
  interact: { prompt?: string | null; range: number };
  match: { name: string };
  navCost: Footprint;
  obstacle: Footprint & { height?: number | null };
  walker: { speed: number };
}

export function trait<Name extends keyof Traits>(entity: Entity | undefined, name: Name): Traits[Name] | undefined {
  return entity?.get(name as string) as Traits[Name] | undefined;
}
