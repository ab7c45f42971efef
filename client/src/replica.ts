/** The room's state as its frames tell it. */
import { type Component, RoomEntity, type Surroundings } from "./entity.js";
import { standOf } from "./motion.js";
import type { Pose } from "./types.js";
import { Down, Step, frozen, type TopicInfo, type TraitInfo, type Welcome } from "./wire.js";

const TREND_UNIT = 2 ** -53;

interface Column {
  readonly trait: TraitInfo;
  readonly field: number;
  readonly edits: boolean;
}

/** What a page knows of an obstacle or of costly ground at any distance: enough to find a way round it. */
export interface Ground {
  readonly kind: string;
  readonly tags: readonly string[];
  /** The fields of each trait that shapes it, by name. */
  readonly traits: Record<string, Record<string, unknown>>;
}

/** What one frame did, and what it said besides state. */
export class Frame {
  /** The traits that changed, by entity; null where it is new, gone or told again in whole. */
  readonly touched = new Map<RoomEntity, Set<string> | null>();
  readonly events: [topic: string, payload: unknown][] = [];
  /** The other fixed steps, in order. */
  readonly signals: [step: number, operand: unknown][] = [];
}

export class Replica {
  readonly entities = new Map<string, RoomEntity>();
  readonly world: RoomEntity;
  /** By the entity's number, in a room with `sight`. An entity that is in view says more. */
  readonly ground = new Map<number, Ground>();
  tick = 0;

  readonly #surroundings: Surroundings;
  /** An entity that is only mentioned has its object too, for as long as something holds it. */
  readonly #objects = new Map<number, WeakRef<RoomEntity>>();
  readonly #collected = new FinalizationRegistry<number>((id) => {
    if (!this.#objects.get(id)?.deref()) this.#objects.delete(id);
  });
  readonly #entries = new Map<unknown, RoomEntity>();

  #welcome!: Welcome;
  #traits = new Map<unknown, TraitInfo>();
  #fullNames = new Map<string, string>();
  #columns = new Map<number, Column>();
  #topics = new Map<number, TopicInfo>();

  constructor(draw: (entity: RoomEntity) => Pose | undefined) {
    this.#surroundings = { draw, fullName: (trait) => this.#fullNames.get(trait) ?? trait };
    this.world = new RoomEntity(0, this.#surroundings);
  }

  get character(): RoomEntity {
    return this.entityOf(this.#welcome.character);
  }

  entityOf(id: number): RoomEntity {
    return id === 0 ? this.world : (this.#objects.get(id)?.deref() ?? this.#newObject(id));
  }

  #newObject(id: number): RoomEntity {
    const entity = new RoomEntity(id, this.#surroundings);
    this.#objects.set(id, new WeakRef(entity));
    this.#collected.register(entity, id);
    return entity;
  }

  find(id: string): RoomEntity | undefined {
    return this.entities.get(id) ?? this.#entries.get(id);
  }

  /** For another room, where the same ids are other entities. */
  forget(): void {
    for (const entity of this.entities.values()) this.#remove(entity);
    this.#objects.clear();
    this.ground.clear();
  }

  /** Takes a welcome's numbering, for its snapshot and the frames after it. */
  learn(welcome: Welcome): void {
    this.#welcome = welcome;
    this.#traits = new Map(welcome.traits.map((trait) => [trait.number, trait]));
    this.#topics = new Map(welcome.topics.map((topic) => [topic.code, topic]));
    const names = new Set(welcome.traits.map(({ name }) => name));
    const shortened = welcome.traits.filter(
      ({ name, plain }) => name[0] === "$" && !plain && !names.has(name.slice(1)),
    );
    this.#fullNames = new Map(shortened.map(({ name }) => [name.slice(1), name]));
    this.#columns = new Map();
    for (const trait of welcome.traits) {
      trait.fields.forEach(({ set, edit }, field) => {
        this.#columns.set(set, { trait, field, edits: false });
        if (edit !== undefined) this.#columns.set(edit, { trait, field, edits: true });
      });
    }
    frozen(welcome.words);
    frozen(welcome.game);
  }

  /** Applies a delta or a snapshot. */
  apply(message: readonly unknown[]): Frame {
    const frame = new Frame();
    const snapshot = message[0] === Down.snapshot;
    const lastTick = this.tick;
    this.tick = (snapshot ? 0 : lastTick) + (message[1] as number);
    let entity = this.world;
    let nextId = 0;
    const reshaped = snapshot ? [...this.ground.keys()] : [];
    if (snapshot) this.ground.clear();
    for (let at = 2; at < message.length;) {
      const code = message[at++] as number;
      const topic = this.#topics.get(code);
      if (code < 0) {
        nextId -= code;
        entity = this.entityOf(nextId - 1);
      } else if (topic) {
        frame.events.push([topic.name, this.#readEvent(topic, message, at)]);
        at += topic.members.length;
      } else if (code === Step.spawn) {
        entity = this.#spawn(entity, message[at++], frame);
      } else if (code === Step.ground) {
        reshaped.push(this.#learnGround(message[at++]));
      } else {
        this.#applyStep(entity, code, message[at++], frame);
      }
    }
    if (snapshot) this.#removeUntold(frame);
    for (const id of reshaped) {
      const shaped = this.entityOf(id);
      if (!shaped.alive) frame.touched.set(shaped, null);
    }
    this.#index(frame, lastTick, snapshot);
    return frame;
  }

  #spawn(known: RoomEntity, operand: unknown, frame: Frame): RoomEntity {
    const [kind, tags] = frozen(operand) as [string, string[]];
    // After a crash, an id that was never saved may be given to something else.
    const other = known.kind !== "" && known.kind !== kind;
    // What comes back into view is drawn where it is, and does not glide from where it was last seen.
    if (!known.alive) known.track.clear();
    this.#remove(known);
    frame.touched.set(known, null);
    const entity = other ? this.#newObject(known.number) : known;
    Object.assign(entity, { kind, tags, alive: true });
    entity.detachAll();
    if (entity !== this.world) this.entities.set(entity.id, entity);
    frame.touched.set(entity, null);
    return entity;
  }

  /** Returns the number of the entity that the step is about. */
  #learnGround(operand: unknown): number {
    const [id, kind, tags, ...parts] = operand as [number, string?, string[]?, ...unknown[][]];
    const traits: Ground["traits"] = {};
    for (const [number, ...values] of parts) {
      const trait = this.#traitOf(number);
      traits[trait.name] = Object.fromEntries(trait.fields.map(({ name }, at) => [name, values[at]]));
    }
    if (kind === undefined || !tags) this.ground.delete(id);
    else this.ground.set(id, { kind, tags, traits });
    return id;
  }

  #traitOf(number: unknown): TraitInfo {
    const trait = this.#traits.get(number);
    if (!trait) throw new TypeError(`there is no trait ${String(number)}`);
    return trait;
  }

  #remove(entity: RoomEntity): void {
    entity.alive = false;
    this.entities.delete(entity.id);
    const entry = entryIdOf(entity);
    if (this.#entries.get(entry) === entity) this.#entries.delete(entry);
  }

  #removeUntold(frame: Frame): void {
    for (const entity of this.entities.values()) {
      if (frame.touched.has(entity)) continue;
      this.#remove(entity);
      frame.touched.set(entity, null);
    }
  }

  #applyStep(entity: RoomEntity, code: number, operand: unknown, frame: Frame): void {
    const column = this.#columns.get(code);
    if (column) {
      const component = entity.components.get(column.trait.name);
      if (!component) throw new TypeError(`${entity.id} has no ${column.trait.name} to change`);
      this.#write(entity, component, column, operand);
      touch(frame, entity, column.trait);
    } else if (code === Step.attach || code === Step.detach) {
      const trait = this.#traitOf(operand);
      if (code === Step.attach) entity.attach(trait);
      else entity.detach(trait);
      touch(frame, entity, trait);
    } else if (code === Step.gone) {
      this.#remove(entity);
      frame.touched.set(entity, null);
    } else if (code === Step.event) {
      frame.events.push(frozen(operand) as [string, unknown]);
    } else {
      frame.signals.push([code, operand]);
    }
  }

  #write(entity: RoomEntity, component: Component, column: Column, operand: unknown): void {
    const { field } = column;
    const before = component.values[field];
    let after: unknown;
    if (!column.edits) {
      after = frozen(operand);
    } else if (Array.isArray(before)) {
      after = this.#editList(Object.isFrozen(before) ? before.slice() : before, operand);
    } else if (entity.number === this.#welcome.character) {
      const guess = (before as number) + component.slopes[field];
      after = guess + (operand as number) * (Math.abs(guess) * TREND_UNIT);
    } else {
      const scale = column.trait.fields[field].scale ?? 1;
      after = (Math.floor((before as number) * scale + 0.5) + (operand as number)) / scale;
    }
    const moved = typeof before === "number" && typeof after === "number" ? after - before : 0;
    component.slopes[field] = moved;
    component.write(field, after);
  }

  #editList(list: unknown[], operand: unknown): unknown[] {
    if (typeof operand !== "number") {
      const splice = frozen(operand) as unknown[];
      const [at, removed] = splice as number[];
      return list.slice(0, at).concat(splice.slice(2), list.slice(at + removed));
    }
    if (operand < 0) list.length += operand;
    else list.push(this.#welcome.words[operand]);
    return list;
  }

  #readEvent(topic: TopicInfo, message: readonly unknown[], at: number): unknown {
    const payload: Record<string, unknown> = {};
    for (const [name, form] of topic.members) {
      let value = message[at++];
      if (typeof value === "number" && form === "entity") value = this.entityOf(value);
      else if (typeof value === "number" && form === "word") value = this.#welcome.words[value];
      if (value !== null || form === "entity") payload[name] = value;
    }
    return frozen(payload);
  }

  #index(frame: Frame, lastTick: number, snapshot: boolean): void {
    const { tickRate, sendRate } = this.#welcome;
    const restedTick = Math.max(lastTick, this.tick - Math.ceil(tickRate / sendRate));
    for (const [entity, traits] of frame.touched) {
      if (!entity.alive) continue;
      const entry = !traits || traits.has("$entry") ? entryIdOf(entity) : undefined;
      if (entry !== undefined) this.#entries.set(entry, entity);
      if (traits && !traits.has("transform")) continue;
      const stand = standOf(entity.components.get("transform"));
      if (snapshot || !stand) entity.track.clear();
      if (stand) entity.track.add(this.tick, stand, restedTick);
    }
  }
}

const entryIdOf = (entity: RoomEntity): unknown =>
  entity.components.get("$entry")?.field("id") ?? undefined;

function touch(frame: Frame, entity: RoomEntity, trait: TraitInfo): void {
  const traits = frame.touched.get(entity);
  if (traits === undefined) frame.touched.set(entity, new Set([trait.name]));
  else traits?.add(trait.name);
}
