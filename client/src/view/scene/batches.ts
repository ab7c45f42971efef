import { Color, DynamicDrawUsage, InstancedMesh, Matrix4, type Mesh, type Object3D } from "three";
import { stillGeometry } from "./meshes.js";
import type { Model } from "./models.js";

const FIRST_CAPACITY = 32;
const WHITE = new Color("white");
const MIRROR = new Matrix4().makeScale(-1, 1, 1);
const placed = new Matrix4();

/**
 * Copies of one mesh of one model. A mirror turns a mesh's triangles inside out, and three.js makes up
 * for that by the object and not by the instance. So mirrored copies have a mirrored batch of their own.
 */
class Batch {
  #instances: InstancedMesh;

  constructor(
    readonly mesh: Mesh,
    readonly parent: Object3D,
    readonly mirrored: boolean,
  ) {
    this.#instances = this.#allocate(FIRST_CAPACITY);
  }

  #allocate(capacity: number): InstancedMesh {
    const instances = new InstancedMesh(stillGeometry(this.mesh), this.mesh.material, capacity);
    if (this.mirrored) instances.applyMatrix4(MIRROR);
    instances.setColorAt(0, WHITE);
    instances.instanceMatrix.setUsage(DynamicDrawUsage);
    instances.count = 0;
    // Its copies are all over the room and move on every frame, so bounds would only cost time.
    instances.frustumCulled = false;
    instances.castShadow = this.mesh.castShadow;
    instances.receiveShadow = this.mesh.receiveShadow;
    this.parent.add(instances);
    return instances;
  }

  #grow(): void {
    const full = this.#instances;
    this.#instances = this.#allocate(full.count * 2);
    this.#instances.count = full.count;
    this.#instances.instanceMatrix.array.set(full.instanceMatrix.array);
    if (full.instanceColor) this.#instances.instanceColor?.array.set(full.instanceColor.array);
    full.removeFromParent().dispose();
  }

  clear(): void {
    this.#instances.count = 0;
    this.#instances.visible = false;
  }

  /** It may change `matrix`. */
  add(matrix: Matrix4, tint: Color): void {
    if (this.#instances.count === this.#instances.instanceMatrix.count) this.#grow();
    const instances = this.#instances;
    instances.setMatrixAt(instances.count, this.mirrored ? matrix.premultiply(MIRROR) : matrix);
    instances.setColorAt(instances.count++, tint);
    instances.visible = instances.instanceMatrix.needsUpdate = true;
    if (instances.instanceColor) instances.instanceColor.needsUpdate = true;
  }
}

/** One mesh of a model, with its places in that model, and its batches as they come to be needed. */
interface Part {
  readonly mesh: Mesh;
  readonly places: Matrix4[];
  plain?: Batch;
  mirrored?: Batch;
}

/** A file may hold a mesh that is itself instanced. */
function placesOf(mesh: Mesh): Matrix4[] {
  if (!(mesh instanceof InstancedMesh)) return [mesh.matrixWorld];
  return Array.from({ length: mesh.count }, (_, index) =>
    new Matrix4().fromArray(mesh.instanceMatrix.array, index * 16).premultiply(mesh.matrixWorld),
  );
}

/** Draws a model any number of times for the draw calls of one. It is filled anew on each frame. */
export class Batches {
  readonly #parts = new Map<Model, Part[]>();

  constructor(readonly parent: Object3D) {}

  clear(): void {
    for (const parts of this.#parts.values()) {
      for (const { plain, mirrored } of parts) {
        plain?.clear();
        mirrored?.clear();
      }
    }
  }

  add(model: Model, matrix: Matrix4, tint: Color = WHITE): void {
    let parts = this.#parts.get(model);
    if (!parts) {
      parts = model.meshes.map((mesh) => ({ mesh, places: placesOf(mesh) }));
      this.#parts.set(model, parts);
    }
    for (const part of parts) {
      for (const place of part.places) {
        const mirrored = placed.multiplyMatrices(matrix, place).determinant() < 0;
        (part[mirrored ? "mirrored" : "plain"] ??= new Batch(part.mesh, this.parent, mirrored)).add(placed, tint);
      }
    }
  }
}
