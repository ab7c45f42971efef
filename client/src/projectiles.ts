/** Where a projectile is drawn, and the ones that a page has launched ahead of the room. */
import { RoomEntity, type Surroundings } from "./entity.js";
import type { Replica } from "./replica.js";
import type { EngineTraits, Pose } from "./types.js";
import { type TraitInfo, type Welcome, frozen } from "./wire.js";

export type Flight = EngineTraits["projectile"];
type Fields = Record<string, unknown>;

/** What `launch` did in the predicting module: an entry, with the fields of its `$projectile`. */
export interface Launch {
  readonly kind: string;
  readonly at: readonly number[];
  readonly yaw: number;
  readonly components: Record<string, Fields>;
  readonly flight: Flight;
}

export const flightOf = (entity: RoomEntity): Flight | undefined =>
  entity.components.get("$projectile")?.view() as Flight | undefined;

export function poseInFlight(start: Pose, flight: Flight, welcome: Welcome, tick: number): Pose {
  const kinds = welcome.game.projectiles as Partial<Record<string, { gravity?: number }>> | undefined;
  const gravity = kinds?.[flight.name]?.gravity ?? 0;
  const age = Math.max(0, Math.min(tick / welcome.tickRate - flight.time, flight.seconds));
  const [x = 0, y = 0, z = 0] = flight.velocity;
  return {
    x: start.x + x * age,
    y: start.y + y * age - (gravity * age * age) / 2,
    z: start.z + z * age,
    yaw: start.yaw,
  };
}

/** Negative, so that no entity of the room's has one of them. */
let lastNumber = 0;

/**
 * Keeps an entity for each launch of the ticks that the room has yet to tell of. The frame that
 * tells of a tick takes its guesses away, and brings the room's own projectiles in their place.
 */
export class GuessedProjectiles {
  readonly #replica: Replica;
  readonly #traits: ReadonlyMap<string, TraitInfo>;
  readonly #surroundings: Surroundings;
  #shown = new Map<string, RoomEntity>();

  constructor(replica: Replica, traits: ReadonlyMap<string, TraitInfo>, draw: Surroundings["draw"]) {
    this.#replica = replica;
    this.#traits = traits;
    this.#surroundings = { draw, fullName: (name) => (traits.has(name) ? name : `$${name}`) };
  }

  show(launches: readonly Launch[]): void {
    if (launches.length === 0 && this.#shown.size === 0) return;
    const earlier = this.#shown;
    this.#shown = new Map();
    for (const launch of launches) {
      let key = `${launch.kind} ${String(launch.flight.time)}`;
      while (this.#shown.has(key)) key += "+";
      const entity = earlier.get(key) ?? new RoomEntity(--lastNumber, this.#surroundings);
      earlier.delete(key);
      this.#shown.set(key, entity);
      this.#fill(entity, launch);
    }
    for (const entity of earlier.values()) {
      entity.alive = false;
      this.#replica.entities.delete(entity.id);
    }
  }

  #fill(entity: RoomEntity, { kind, at: [x, y, z], yaw, components, flight }: Launch): void {
    const all = { ...components, transform: { x, y, z, yaw }, $projectile: { ...flight } };
    for (const [name, fields] of Object.entries<Fields>(all)) {
      const trait = this.#traits.get(name);
      if (!trait) continue;
      if (!entity.components.has(name)) entity.attach(trait);
      const component = entity.components.get(name);
      trait.fields.forEach((field, at) => {
        const value = fields[field.name] ?? null;
        if (String(value) !== String(component?.values[at])) component?.write(at, frozen(value));
      });
    }
    Object.assign(entity, { kind, alive: true });
    this.#replica.entities.set(entity.id, entity);
  }
}
