import { Box3, CircleGeometry, type Color, Mesh, MeshBasicMaterial, Object3D, SphereGeometry, Vector3 } from "three";
import type { Batches } from "./batches.js";
import type { Model, Models } from "./models.js";
import { sculpt, type Triple } from "./sculpt.js";
import type { HumanoidSocket } from "./sockets.js";

const SKIN = "#f6c9a0";
const STRIDE_RADIANS_PER_METRE = 2.6;
const FULL_SWING_SPEED = 3;
const CARRYING_ARM_RADIANS = 1.15;

/** White parts take the figure's own colour. */
const parts = {
  shirt: () =>
    sculpt()
      .cylinder("white", 0.27, 0.52, { top: 0.22, at: [0, 0.26, 0], stretch: [1, 1, 0.8] })
      .add("white", new SphereGeometry(0.3, 10, 4, 0, Math.PI * 2, 0, Math.PI / 2), { at: [0, 0.86, 0] })
      .cylinder("white", 0.2, 0.04, { at: [0, 0.88, -0.26] }),
  head: () =>
    sculpt()
      .ball(SKIN, 0.28, { at: [0, 0.77, 0] })
      .ball("#5b3a24", 0.25, { at: [0, 0.77, 0.07] })
      .ball("#2b2430", 0.04, { at: [-0.1, 0.77, -0.25], detail: 0 })
      .ball("#2b2430", 0.04, { at: [0.1, 0.77, -0.25], detail: 0 }),
  arm: () =>
    sculpt()
      .cylinder(SKIN, 0.065, 0.38, { at: [0, -0.17, 0], sides: 6 })
      .ball(SKIN, 0.09, { at: [0, -0.4, 0], detail: 0 }),
  leg: () =>
    sculpt()
      .cylinder("#35507a", 0.09, 0.42, { top: 0.115, at: [0, -0.2, 0], sides: 6 })
      .box("#fdf6e8", [0.18, 0.11, 0.29], { at: [0, -0.445, -0.04] }),
  // It keeps a figure on the ground at low quality, which has no shadows.
  shade: () =>
    new Mesh(
      new CircleGeometry(0.36, 14).rotateX(-Math.PI / 2).translate(0, 0.04, 0),
      new MeshBasicMaterial({ color: "black", opacity: 0.14, transparent: true, depthWrite: false }),
    ),
};

function joint(parent: Object3D, at: Triple): Object3D {
  const node = new Object3D();
  node.position.set(...at);
  parent.add(node);
  return node;
}

/** The stand-in humanoid. It is only joints: the parts of all figures share a few batches. */
export class Figure {
  static readonly bounds = new Box3(new Vector3(-0.35, 0, -0.24), new Vector3(0.35, 1.66, 0.24));

  readonly object = new Object3D();
  readonly #trunk = joint(this.object, [0, 0.5, 0]);
  readonly #arms = [joint(this.#trunk, [-0.3, 0.45, 0]), joint(this.#trunk, [0.3, 0.45, 0])] as const;
  readonly #legs = [joint(this.object, [-0.12, 0.5, 0]), joint(this.object, [0.12, 0.5, 0])] as const;
  readonly #parts: Record<keyof typeof parts, Model>;
  #stride = 0;

  readonly sockets: Record<HumanoidSocket, Object3D> = {
    head: joint(this.#trunk, [0, 0.77, 0]),
    chest: joint(this.#trunk, [0, 0.35, 0]),
    back: joint(this.#trunk, [0, 0.35, 0.19]),
    hips: joint(this.#trunk, [0, 0, 0]),
    "left-hand": joint(this.#arms[0], [0, -0.4, 0]),
    "right-hand": joint(this.#arms[1], [0, -0.4, 0]),
    "left-foot": joint(this.#legs[0], [0, -0.45, 0]),
    "right-foot": joint(this.#legs[1], [0, -0.45, 0]),
  };

  constructor(
    models: Models,
    readonly color: Color,
  ) {
    const part = (name: keyof typeof parts) => models.ensure(`roomkeep:figure-${name}`, parts[name]);
    this.#parts = {
      shirt: part("shirt"),
      head: part("head"),
      arm: part("arm"),
      leg: part("leg"),
      shade: part("shade"),
    };
  }

  pose(seconds: number, speed: number, carrying: boolean): void {
    this.#stride += speed * seconds * STRIDE_RADIANS_PER_METRE;
    const swing = Math.sin(this.#stride) * Math.min(1, speed / FULL_SWING_SPEED) * 0.8;
    this.#trunk.position.y = 0.5 + Math.abs(swing) * 0.05;
    this.#legs[0].rotation.x = swing;
    this.#legs[1].rotation.x = -swing;
    this.#arms[0].rotation.x = carrying ? CARRYING_ARM_RADIANS : -swing;
    this.#arms[1].rotation.x = carrying ? CARRYING_ARM_RADIANS : swing;
  }

  /** Its joints' world matrices must be up to date. */
  draw(batches: Batches): void {
    batches.add(this.#parts.shirt, this.#trunk.matrixWorld, this.color);
    batches.add(this.#parts.head, this.#trunk.matrixWorld);
    batches.add(this.#parts.shade, this.object.matrixWorld);
    for (const arm of this.#arms) batches.add(this.#parts.arm, arm.matrixWorld);
    for (const leg of this.#legs) batches.add(this.#parts.leg, leg.matrixWorld);
  }
}
