import { Euler, Matrix4, type Object3D, Quaternion, Vector3 } from "three";
import type { Good } from "../../index.js";
import type { Problems } from "../problems.js";
import type { Body } from "../scene/bodies.js";
import { type Placement, trait } from "../traits.js";
import type { Catalog } from "./catalog.js";
import { layOutStack, type Place, type StackLayout, type StackSettings } from "./layout.js";
import { matchGoods } from "./motion.js";

const SETTLE_PER_SECOND = 18;
const GROW_SECONDS = 0.2;
const STORE_STACK: StackSettings = { maxDrawn: 24, spacing: 0.02, columns: 3 };
const UNSCALED = new Vector3(1, 1, 1);
const UNTURNED = new Quaternion();

/** One good that a pile holds, drawn or not. */
export interface Piece {
  readonly key: string;
  readonly good: Good;
  readonly model: string;
  /** The middle of its underside, in the world, with its turn and size. */
  readonly matrix: Matrix4;
  drawn: boolean;
  /** A flight draws it until it lands. */
  flying: boolean;
  /** From 0 to 1, as one that came by no flight swells into view. */
  grown: number;
  /** In the pile's axes. It trails its place, so that goods slide to close a gap. */
  position?: Vector3;
}

export function keyOf({ cargo, data }: Good): string {
  return JSON.stringify([cargo, data ?? {}]);
}

function placementMatrix({ position = [0, 0, 0], rotation = [0, 0, 0], scale = 1 }: Placement): Matrix4 {
  const size = typeof scale === "number" ? new Vector3().setScalar(scale) : new Vector3(...scale);
  return new Matrix4().compose(new Vector3(...position), new Quaternion().setFromEuler(new Euler(...rotation)), size);
}

/** A node's place and turn. A rig in centimetres must not shrink what it holds. */
function poseOf(node: Object3D): Matrix4 {
  const [position, turn] = [new Vector3(), new Quaternion()];
  node.matrixWorld.decompose(position, turn, new Vector3());
  return new Matrix4().compose(position, turn, UNSCALED);
}

/** The goods on one body: a carrier's stack, or what a station shows of its store. */
export class Pile {
  pieces: Piece[] = [];
  /** The pieces that came and went at the last change, for flights to claim. */
  arrived: Piece[] = [];
  departed: Piece[] = [];
  containers: { model: string; matrix: Matrix4 }[] = [];

  #goods: readonly Good[] | undefined;
  #layout: StackLayout | undefined;

  constructor(
    readonly body: Body,
    readonly catalog: Catalog,
    readonly stack: StackSettings | undefined,
    readonly problems: Problems,
  ) {}

  /** Makes the pile hold what the room says it holds. Nothing else decides what is drawn. */
  hold(goods: readonly Good[]): void {
    this.arrived = [];
    this.departed = [];
    if (goods === this.#goods) return;
    // What a body holds as it comes into view is not new, and does not swell.
    const grown = this.#goods ? 0 : 1;
    this.#goods = goods;
    const before = this.pieces;
    const keys = goods.map(keyOf);
    const loses = trait(this.body.entity, "carrier") ? "top" : "oldest";
    const origins = matchGoods(
      before.map(({ key }) => key),
      keys,
      loses,
    );
    this.pieces = goods.map((good, index) => {
      if (origins[index] >= 0) return before[origins[index]];
      const { model } = this.catalog.shapeOf(good);
      const piece = { key: keys[index], good, model, matrix: new Matrix4(), drawn: false, flying: false, grown };
      this.arrived.push(piece);
      return piece;
    });
    const kept = new Set(this.pieces);
    this.departed = before.filter((piece) => !kept.has(piece));
    if (loses === "top") this.departed.reverse();
    if (this.arrived.length + this.departed.length > 0) this.#layout = undefined;
  }

  /** Works out every piece's matrix. The body's own must be up to date. */
  arrange(seconds: number): void {
    this.containers = [];
    for (const piece of this.pieces) {
      piece.drawn = false;
      piece.grown = Math.min(1, piece.grown + seconds / GROW_SECONDS);
    }
    if (this.pieces.length === 0 || !this.body.object.visible) return;
    const carrier = trait(this.body.entity, "carrier");
    const node = this.body.findSocket("stack");
    if (carrier) {
      if (!this.stack) return;
      const layout = this.#layOut(this.stack, true);
      this.#arrangeStack(layout, this.#anchor(carrier.placement ?? {}, layout), seconds);
    } else if (node) {
      this.#arrangeStack(this.#layOut(STORE_STACK, false), poseOf(node), seconds);
    } else {
      this.#arrangeSlots(seconds);
    }
  }

  /** Where a good that has no place of its own here leaves from, or goes to. */
  mouth(): Matrix4 {
    const { body } = this;
    const node = body.findSocket("mouth");
    if (node) return poseOf(node);
    const top = this.pieces.filter(({ drawn }) => drawn).at(-1);
    if (top) return top.matrix.clone();
    return poseOf(body.model).multiply(new Matrix4().makeTranslation(0, (body.bounds?.max.y ?? 0) / 2, 0));
  }

  #layOut(settings: StackSettings, inContainers: boolean): StackLayout {
    const shapes = () =>
      this.pieces.slice(0, settings.maxDrawn).map(({ good }) => {
        const shape = this.catalog.shapeOf(good);
        return inContainers ? shape : { ...shape, container: undefined };
      });
    return (this.#layout ??= layOutStack(shapes(), settings));
  }

  #anchor(placement: Placement, layout: StackLayout): Matrix4 {
    const { body } = this;
    const socket = placement.socket ? body.findSocket(placement.socket) : undefined;
    if (socket) return poseOf(socket).multiply(placementMatrix(placement));
    if (placement.socket) {
      this.problems.hint(`A "${body.entity.kind}" has no socket "${placement.socket}", so its stack stands in front.`);
      // The placement's numbers are in the socket's axes, and would put the stack inside the body.
      return this.#anchor({ scale: placement.scale }, layout);
    }
    const front = new Matrix4().setPosition(body.stackPlace(layout.size.depth));
    return poseOf(body.object).multiply(front).multiply(placementMatrix(placement));
  }

  #arrangeStack(layout: StackLayout, anchor: Matrix4, seconds: number): void {
    const at = ({ x, y, z }: Place) => new Vector3(x, y, z);
    const sized = ({ scale }: Place) => new Vector3().setScalar(scale);
    layout.goods.forEach((place, index) => {
      const piece = this.pieces[index];
      piece.matrix.compose(settle(piece, at(place), seconds), UNTURNED, sized(place)).premultiply(anchor);
    });
    this.containers = layout.containers.map((place) => ({
      model: place.model,
      matrix: new Matrix4().compose(at(place), UNTURNED, sized(place)).premultiply(anchor),
    }));
  }

  #arrangeSlots(seconds: number): void {
    const frame = this.body.model.matrixWorld;
    const toLocal = frame.clone().invert();
    this.body.slots.slice(0, this.pieces.length).forEach((slot, index) => {
      const piece = this.pieces[index];
      piece.matrix.multiplyMatrices(toLocal, slot.matrixWorld);
      piece.matrix.setPosition(settle(piece, new Vector3().setFromMatrixPosition(piece.matrix), seconds));
      piece.matrix.premultiply(frame);
    });
  }
}

function settle(piece: Piece, place: Vector3, seconds: number): Vector3 {
  piece.drawn = true;
  piece.position = piece.position?.lerp(place, 1 - Math.exp(-SETTLE_PER_SECOND * seconds)) ?? place;
  return piece.position;
}
