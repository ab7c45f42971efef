import { type Box3, Color, Group, MathUtils, type Object3D, Vector3 } from "three";
import type { Entity, Room } from "../../index.js";
import { trait } from "../traits.js";
import { Arms } from "./arms.js";
import type { Batches } from "./batches.js";
import { findNode } from "./bones.js";
import { Figure } from "./figure.js";
import { Gait } from "./gait.js";
import type { Model, Models } from "./models.js";
import { colorFor } from "./sculpt.js";
import { socketsOf } from "./sockets.js";
import { standInFor } from "./stand-ins.js";

/** Names an entity's model. `undefined` leaves the choice to the kit, and `null` draws nothing. */
export type ModelChooser = (entity: Entity) => string | null | undefined;

const TURN_PER_SECOND = 16;
const FALL_PER_SECOND = 10;
const TELEPORT_SPEED = 40;
const STACK_SHARE_OF_HEIGHT = 0.45;
const AWAY_COLOR = new Color("#a9adb3");

/** What the page draws for one entity. */
export class Body {
  /** At the entity's pose. What a page adds here goes where it goes, and lights up with it. */
  readonly object = new Group();
  /** The drawn model, inside `object`. A page may move or animate it. */
  readonly model = new Group();
  /** Metres a second, as drawn. */
  readonly velocity = new Vector3();
  /** The model's measured bounds in the body's axes, where it has one. */
  bounds: Box3 | undefined;
  /** Whether the kit chose its looks, for want of a model. */
  standIn = false;
  /** Nodes `slot-0`, `slot-1` and so on, where its store's goods show. */
  slots: Object3D[] = [];

  readonly #models: Models;
  #look: Model | "figure" | undefined;
  #figure: Figure | undefined;
  #color: Color | undefined;
  #sockets = new Map<string, Object3D | undefined>();
  #gait: Gait | undefined;
  #arms: Arms | undefined;

  constructor(
    readonly entity: Entity,
    models: Models,
  ) {
    this.#models = models;
    const { x, y, z, yaw } = entity.pose();
    this.object.add(this.model).position.set(x, y, z);
    this.object.rotation.y = yaw;
  }

  /** A humanoid socket, or a node of the model by the name that its file gives it. */
  findSocket(name: string): Object3D | undefined {
    if (!this.#sockets.has(name)) this.#sockets.set(name, findNode(this.model, name));
    return this.#sockets.get(name);
  }

  /**
   * Where a stack of this depth stands, in the body's axes: in its hands, as far as that keeps it out of
   * the body, or else in front. Its world matrices must be up to date.
   */
  stackPlace(depth: number): Vector3 {
    if (this.#arms && typeof this.#look === "object") {
      const grip = this.object.worldToLocal(this.#arms.grip());
      return grip.setZ(Math.min(grip.z, this.#look.front - depth / 2));
    }
    if (!this.bounds) return new Vector3();
    const { min, max } = this.bounds;
    return new Vector3(0, min.y + (max.y - min.y) * STACK_SHARE_OF_HEIGHT, min.z - depth / 2);
  }

  /** Changes its looks, if they differ from what it wears. */
  wear(look: Model | "figure" | undefined): void {
    if (look === this.#look) return;
    this.#look = look;
    this.model.clear();
    this.#figure = this.#gait = this.#arms = this.bounds = undefined;
    this.#sockets = new Map();
    if (look === "figure") this.#wearFigure();
    else if (look) this.#wearModel(look);
    this.slots = [];
    for (let slot; (slot = this.findSocket(`slot-${String(this.slots.length)}`));) this.slots.push(slot);
  }

  #wearFigure(): void {
    this.#figure = new Figure(this.#models, new Color());
    this.#sockets = new Map(Object.entries(this.#figure.sockets));
    this.bounds = Figure.bounds;
    this.model.add(this.#figure.object);
  }

  #wearModel(model: Model): void {
    const copy = model.copy();
    const sockets = (this.#sockets = socketsOf(copy));
    this.bounds = model.bounds.isEmpty() ? undefined : model.bounds;
    this.model.add(copy);
    this.#arms = Arms.of(model, copy, sockets);
    if (Object.keys(model.clips).length > 0) this.#gait = new Gait(copy, model.clips);
  }

  /** Moves it to where its entity is now. */
  advance(seconds: number): void {
    const { x, y, z, yaw } = this.entity.pose();
    const { position, rotation } = this.object;
    if (seconds > 0) this.velocity.set(x, y, z).sub(position).divideScalar(seconds);
    if (this.velocity.length() > TELEPORT_SPEED) this.velocity.set(0, 0, 0);
    position.set(x, y, z);
    const turn = MathUtils.euclideanModulo(yaw - rotation.y + Math.PI, 2 * Math.PI) - Math.PI;
    rotation.y = MathUtils.damp(rotation.y, rotation.y + turn, TURN_PER_SECOND, seconds);
    rotation.z = MathUtils.damp(rotation.z, trait(this.entity, "dead") ? Math.PI / 2 : 0, FALL_PER_SECOND, seconds);

    const speed = Math.hypot(this.velocity.x, this.velocity.z);
    const carrier = trait(this.entity, "carrier");
    const socket = carrier?.placement?.socket;
    const carrying = Boolean(carrier?.items.length) && !(socket && this.findSocket(socket));
    if (this.#figure) this.#poseFigure(this.#figure, speed, seconds, carrying);
    this.#arms?.lower();
    this.#gait?.advance(speed, seconds, carrying);
    this.#arms?.raise(carrying, seconds);
  }

  #poseFigure(figure: Figure, speed: number, seconds: number, carrying: boolean): void {
    const player = trait(this.entity, "player");
    this.#color ??= colorFor(player?.id ?? this.entity.kind);
    figure.color.copy(player?.connected === false ? AWAY_COLOR : this.#color);
    figure.pose(seconds, speed, carrying);
  }

  draw(batches: Batches): void {
    if (this.object.visible && this.model.visible) this.#figure?.draw(batches);
  }
}

/** Keeps one body for each of the room's entities. */
export class Bodies {
  readonly #bodies = new Map<string, Body>();

  constructor(
    readonly room: Room,
    readonly models: Models,
    readonly parent: Object3D,
    readonly chooseModel: ModelChooser | undefined,
  ) {}

  [Symbol.iterator](): Iterator<Body> {
    return this.#bodies.values();
  }

  of(entity: Entity | null | undefined): Body | undefined {
    return entity ? this.#bodies.get(entity.id) : undefined;
  }

  advance(seconds: number): void {
    for (const [id, body] of this.#bodies) {
      if (this.room.entities.get(id) === body.entity) continue;
      body.object.removeFromParent();
      this.#bodies.delete(id);
    }
    for (const entity of this.room.entities.values()) {
      let body = this.#bodies.get(entity.id);
      if (!body) {
        body = new Body(entity, this.models);
        this.#bodies.set(entity.id, body);
        this.parent.add(body.object);
      }
      this.#dress(body);
      body.advance(seconds);
    }
  }

  #dress(body: Body): void {
    const { entity } = body;
    let name = this.chooseModel?.(entity);
    if (name === undefined) name = trait(entity, "model")?.name;
    if (name === undefined && this.models.has(entity.kind)) name = entity.kind;
    const failed = Boolean(name && this.models.failed(name));
    const standIn = name === undefined || failed ? this.#standInFor(entity) : undefined;
    body.standIn = name === undefined || standIn !== undefined;
    body.wear(standIn ?? (name ? this.models.get(name) : undefined));
  }

  #standInFor(entity: Entity): Model | "figure" | undefined {
    if (trait(entity, "player") ?? trait(entity, "walker")) return "figure";
    return standInFor(entity, this.models) ?? (trait(entity, "health") && "figure");
  }
}
