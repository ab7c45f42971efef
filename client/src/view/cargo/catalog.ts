import type { Good, Room } from "../../index.js";
import type { Problems } from "../problems.js";
import { findKind } from "../reads.js";
import type { Models } from "../scene/models.js";
import { standInContainer, standInGood } from "../scene/stand-ins.js";
import { type KindSettings, settingsOf } from "../settings.js";
import { type ContainerShape, describeMisfit, type GoodShape } from "./layout.js";

/** Picks a model for one good of a kind. `undefined` leaves the choice to game.json. */
export type Look = (good: Good) => string | undefined;

/** Equal as JSON, whatever the order of keys. */
function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  return Object.keys(a).length === Object.keys(b).length && contains(b, a);
}

function contains(whole: object, part: object): boolean {
  return Object.entries(part).every(([key, value]) => isSame(value, (whole as Record<string, unknown>)[key]));
}

/** The model that game.json gives a good: its kind's first look that matches, or the kind's own. */
export function chooseLook(kind: KindSettings, good: Good): string | undefined {
  return kind.looks?.find(({ when }) => contains(good.data ?? {}, when))?.model ?? kind.model;
}

/** Turns goods into the measured shapes that a layout needs. */
export class Catalog {
  constructor(
    readonly room: Room,
    readonly models: Models,
    readonly looks: Partial<Record<string, Look>>,
    readonly problems: Problems,
  ) {}

  /** Reports every missing model and misfit at once, so that none waits for a rare good to show it. */
  check(): void {
    for (const kind of settingsOf(this.room).carrying?.kinds ?? []) {
      this.shapeOf({ cargo: kind.name });
      for (const { when } of kind.looks ?? []) this.shapeOf({ cargo: kind.name, data: when });
    }
  }

  /** The name of a good's model. */
  modelOf(good: Good): string {
    const kind = findKind(this.room, good.cargo) ?? { name: good.cargo };
    const chosen = this.looks[kind.name]?.(good) ?? chooseLook(kind, good);
    if (chosen !== undefined) return chosen;
    const model = this.models.has(kind.name) ? kind.name : `roomkeep:good-${kind.name}`;
    this.models.ensure(model, () => standInGood(kind.name));
    return model;
  }

  shapeOf(good: Good): GoodShape {
    const kind = findKind(this.room, good.cargo) ?? { name: good.cargo };
    const model = this.modelOf(good);
    const { size } = this.models.get(model);
    const container = kind.container === undefined ? undefined : this.#containerOf(kind.container);
    const shape = { model, size: { ...size, height: kind.height ?? size.height }, container };
    const misfit = describeMisfit(kind.name, shape);
    if (misfit) this.problems.error(misfit);
    return shape;
  }

  #containerOf(name: string): ContainerShape {
    const settings = settingsOf(this.room).carrying?.containers?.[name];
    const model = settings?.model ?? "roomkeep:container";
    const { size } = settings?.model ? this.models.get(model) : this.models.ensure(model, standInContainer);
    return { ...settings, name, model, size };
  }
}
