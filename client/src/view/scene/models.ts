import { Box3, Group, MathUtils, type Mesh, type Object3D, Vector3 } from "three";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import type { Size } from "../cargo/layout.js";
import type { Problems } from "../problems.js";
import { type BoneNames, type BoneRole, type Bones, findBones, findNode, nameOf, sides } from "./bones.js";
import { chooseClips, type ClipNames, type Clips } from "./clips.js";
import { type Fit, fit } from "./fit.js";
import { GltfReader } from "./gltf.js";
import { meshesOf, pointsOf } from "./meshes.js";
import { sculpt, Sculpture } from "./sculpt.js";
import { addSockets } from "./sockets.js";

/** A glTF file, and whatever the kit should not guess about it. */
export interface ModelFile extends Fit {
  url: string;
  clips?: ClipNames;
  bones?: BoneNames;
  /** Nodes to leave out, such as the spare weapons of a character from a pack. */
  hide?: readonly string[];
}

/** The URL of a glTF file, or a function that builds the model once. */
export type ModelSource = string | ModelFile | (() => Object3D | Sculpture);

const MISSING_CUBE_METRES = 0.2;

/** A measured model. Its copies share its geometry and materials. */
export class Model {
  readonly object = new Group();
  readonly meshes: Mesh[];
  readonly bounds: Box3;
  readonly size: Size;
  /** The middle of its underside, which is the point that a stack places. */
  readonly foot: Vector3;
  /** The z of its foremost point, leaving out whatever hangs on its arms. */
  readonly front: number;
  readonly #bones: Bones;

  constructor(
    source: Object3D | Sculpture,
    readonly clips: Clips = {},
    bones?: Bones,
  ) {
    this.object.add(source instanceof Sculpture ? source.mesh() : source).updateMatrixWorld(true);
    this.meshes = meshesOf(this.object);
    this.bounds = new Box3().setFromObject(this.object, true);
    const { x: width, y: height, z: depth } = this.bounds.getSize(new Vector3());
    this.size = { width, height, depth };
    this.foot = this.bounds.getCenter(new Vector3());
    this.foot.y -= height / 2;
    this.#bones = bones ?? findBones(this.object);
    addSockets(this.object, this.#bones);
    this.front = this.#measureFront();
  }

  #measureFront(): number {
    const onArms = sides.flatMap((side) => this.#bones[`${side}-arm`] ?? []).flatMap(meshesOf);
    if (onArms.length === 0) return this.bounds.min.z;
    const trunk = this.meshes.filter((mesh) => !onArms.includes(mesh));
    const boxes = trunk.map((mesh) => new Box3().setFromPoints(pointsOf(mesh)).applyMatrix4(mesh.matrixWorld));
    return Math.min(0, ...boxes.map(({ min }) => min.z));
  }

  /** One of its bones, in a copy of it. */
  boneIn(copy: Object3D, role: BoneRole): Object3D | undefined {
    const bone = this.#bones[role];
    return bone && copy.getObjectByName(bone.name);
  }

  copy(): Object3D {
    return clone(this.object);
  }
}

/** What the kit made of a file, for its creator to check. */
function describe({ size, clips }: Model, bones: Bones, { scale, yaw }: { scale: number; yaw: number }): string {
  const round = (value: number) => String(Number(value.toPrecision(3)));
  const list = (pairs: string[][]) => pairs.map(([role, name]) => `${role} "${name}"`).join(", ") || "none";
  const degrees = round(MathUtils.radToDeg(yaw));
  return [
    `is ${round(size.height)} m tall, at scale ${round(scale)}, and turned by ${degrees} degrees.`,
    `Clips: ${list(Object.entries(clips).map(([role, clip]) => [role, clip.name]))}.`,
    `Bones: ${list(Object.entries(bones).map(([role, bone]) => [role, nameOf(bone)]))}.`,
  ].join("\n");
}

/** The page's models, by name. */
export class Models {
  readonly #models = new Map<string, Model>();
  readonly #problems: Problems;
  readonly #reader = new GltfReader();
  readonly #cube = new Model(
    sculpt().box("#e85fd0", [MISSING_CUBE_METRES, MISSING_CUBE_METRES, MISSING_CUBE_METRES], {
      at: [0, MISSING_CUBE_METRES / 2, 0],
    }),
  );

  constructor(problems: Problems) {
    this.#problems = problems;
  }

  /** Never rejects: a model that fails is reported, and is a cube from then on. */
  async load(name: string, source: ModelSource): Promise<void> {
    const given = typeof source === "string" ? { url: source } : source;
    try {
      this.#models.set(name, typeof given === "function" ? new Model(given()) : await this.#loadFile(name, given));
    } catch (cause) {
      const from = typeof given === "function" ? "" : ` from ${given.url}`;
      const why = cause instanceof Error ? cause.message : String(cause);
      this.#problems.error(`The model "${name}" did not load${from}: ${why}`);
      this.#models.set(name, this.#cube);
    }
  }

  async #loadFile(name: string, file: ModelFile): Promise<Model> {
    const complain = (words: string) => {
      this.#problems.error(`The model "${name}" ${words}`);
    };
    const { scene, animations, lostTextures } = await this.#reader.read(file.url);
    for (const texture of lostTextures) complain(`is drawn without its texture "${texture}", which did not load.`);
    for (const hidden of file.hide ?? []) {
      if (!findNode(scene, hidden)?.removeFromParent()) complain(`has no node "${hidden}" to hide.`);
    }
    for (const mesh of meshesOf(scene)) mesh.castShadow = mesh.receiveShadow = true;
    const bones = findBones(scene, file.bones, complain);
    const fitted = fit(scene, bones, file);
    const model = new Model(scene, chooseClips(animations, file.clips ?? {}, complain), bones);
    if (this.#problems.development) console.info(`The model "${name}" ${describe(model, bones, fitted)}`);
    return model;
  }

  /** Whether a model of that name was given, and did not load. */
  failed(name: string): boolean {
    return this.#models.get(name) === this.#cube;
  }

  has(name: string): boolean {
    return this.#models.has(name);
  }

  /** The model of that name. A name that nothing registered is reported, and is a cube. */
  get(name: string): Model {
    const model = this.#models.get(name);
    if (model) return model;
    this.#problems.error(`No model is named "${name}". Add it to "models" where the page starts its view.`);
    return this.#cube;
  }

  /** One of the kit's own models, built at its first use. */
  ensure(name: string, build: () => Object3D | Sculpture): Model {
    const model = this.#models.get(name) ?? new Model(build());
    this.#models.set(name, model);
    return model;
  }
}
