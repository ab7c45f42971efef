import { type AnimationClip, Box3, Group, Mesh, type Object3D, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import type { Size } from "../cargo/layout.js";
import type { Problems } from "../problems.js";
import { sculpt, Sculpture } from "./sculpt.js";

/** A glTF file. `yaw` turns one that faces +z, as most do, to face ahead. */
export interface ModelFile {
  url: string;
  scale?: number;
  yaw?: number;
}

/** The URL of a glTF file, or a function that builds the model once. */
export type ModelSource = string | ModelFile | (() => Object3D | Sculpture);

const MISSING_CUBE_METRES = 0.2;

export function meshesOf(object: Object3D): Mesh[] {
  const meshes: Mesh[] = [];
  object.traverseVisible((node) => {
    if (node instanceof Mesh) meshes.push(node as Mesh);
  });
  return meshes;
}

/** A measured model. Its copies share its geometry and materials. */
export class Model {
  readonly object = new Group();
  readonly meshes: Mesh[];
  readonly bounds: Box3;
  readonly size: Size;
  /** The middle of its underside, which is the point that a stack places. */
  readonly foot: Vector3;

  constructor(
    source: Object3D | Sculpture,
    readonly clips: AnimationClip[] = [],
  ) {
    this.object.add(source instanceof Sculpture ? source.mesh() : source).updateMatrixWorld(true);
    this.meshes = meshesOf(this.object);
    this.bounds = new Box3().setFromObject(this.object, true);
    const { x: width, y: height, z: depth } = this.bounds.getSize(new Vector3());
    this.size = { width, height, depth };
    this.foot = this.bounds.getCenter(new Vector3());
    this.foot.y -= height / 2;
  }

  copy(): Object3D {
    return clone(this.object);
  }
}

async function loadFile({ url, scale = 1, yaw = 0 }: ModelFile): Promise<Model> {
  const { scene, animations } = await new GLTFLoader().loadAsync(url);
  scene.scale.multiplyScalar(scale);
  scene.rotateY(yaw);
  for (const mesh of meshesOf(scene)) mesh.castShadow = mesh.receiveShadow = true;
  return new Model(scene, animations);
}

/** The page's models, by name. */
export class Models {
  readonly #models = new Map<string, Model>();
  readonly #problems: Problems;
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
    try {
      const model =
        typeof source === "function"
          ? new Model(source())
          : await loadFile(typeof source === "string" ? { url: source } : source);
      this.#models.set(name, model);
    } catch (cause) {
      this.#problems.error(
        `The model "${name}" did not load: ${cause instanceof Error ? cause.message : String(cause)}`,
      );
      this.#models.set(name, this.#cube);
    }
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
