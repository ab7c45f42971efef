import { Color, DynamicDrawUsage, InstancedMesh, Matrix4, type Mesh, type Object3D } from "three";
import type { Model } from "./models.js";

const FIRST_CAPACITY = 32;
const WHITE = new Color("white");
const placed = new Matrix4();

/** Every copy of one mesh of one model. */
class Batch {
  #instances: InstancedMesh;

  constructor(
    readonly mesh: Mesh,
    readonly parent: Object3D,
  ) {
    this.#instances = this.#allocate(FIRST_CAPACITY);
  }

  #allocate(capacity: number): InstancedMesh {
    const instances = new InstancedMesh(this.mesh.geometry, this.mesh.material, capacity);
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

  add(matrix: Matrix4, tint: Color): void {
    if (this.#instances.count === this.#instances.instanceMatrix.count) this.#grow();
    const instances = this.#instances;
    instances.setMatrixAt(instances.count, placed.multiplyMatrices(matrix, this.mesh.matrixWorld));
    instances.setColorAt(instances.count++, tint);
    instances.visible = instances.instanceMatrix.needsUpdate = true;
    if (instances.instanceColor) instances.instanceColor.needsUpdate = true;
  }
}

/** Draws a model any number of times for the draw calls of one. It is filled anew on each frame. */
export class Batches {
  readonly #batches = new Map<Model, Batch[]>();

  constructor(readonly parent: Object3D) {}

  clear(): void {
    for (const batches of this.#batches.values()) for (const batch of batches) batch.clear();
  }

  add(model: Model, matrix: Matrix4, tint: Color = WHITE): void {
    let batches = this.#batches.get(model);
    if (!batches) {
      batches = model.meshes.map((mesh) => new Batch(mesh, this.parent));
      this.#batches.set(model, batches);
    }
    for (const batch of batches) batch.add(matrix, tint);
  }
}
