/** Holds a humanoid's arms out under a stack, over whatever clip its legs play. */
import { type Interpolant, MathUtils, Matrix4, type Object3D, Quaternion, SkinnedMesh, Vector3 } from "three";
import { sides } from "./bones.js";
import { meshesOf } from "./meshes.js";
import type { Model } from "./models.js";

const RAISE_PER_SECOND = 14;
const LEAST_RAISE = 0.001;

/** Where each part of the right arm points, in the body's axes. */
const UPPER_ARM = new Vector3(0, -0.5, -1);
const FOREARM = new Vector3(-0.25, 0, -1);
const WHOLE_ARM = new Vector3(-0.1, -0.1, -1);

/** A joint of the carrying pose. */
interface Joint {
  readonly bone: Object3D;
  /** Its turn in that pose. The joints nearer the shoulder have already taken theirs. */
  pose(timeSeconds: number): Quaternion;
}

/** Points the line from `bone` to `end` along `direction`, in the axes of `body`. */
function aimed(body: Object3D, bone: Object3D, end: Object3D, direction: Vector3): Joint {
  const pose = () => {
    const endPlace = end.getWorldPosition(new Vector3());
    const toParent = (bone.parent?.matrixWorld.clone() ?? new Matrix4()).invert();
    const from = endPlace.applyMatrix4(toParent).sub(bone.position).normalize();
    const to = direction.clone().transformDirection(body.matrixWorld).transformDirection(toParent);
    return new Quaternion().setFromUnitVectors(from, to).multiply(bone.quaternion);
  };
  return { bone, pose };
}

/** The joints of an arm that the model's own carrying clip turns. */
function animated(arm: Object3D, { clips: { carry } }: Model): Joint[] {
  const joints: Joint[] = [];
  arm.traverse((bone) => {
    const track = carry?.tracks.find(({ name }) => name === `${bone.name}.quaternion`);
    if (!carry || !track) return;
    const turns = (track as unknown as { createInterpolant(): Interpolant }).createInterpolant();
    const pose = (timeSeconds: number) =>
      new Quaternion().fromArray(turns.evaluate(timeSeconds % (carry.duration || 1)));
    joints.push({ bone, pose });
  });
  return joints;
}

export class Arms {
  readonly #joints: (Joint & { unposed: Quaternion })[] = [];
  readonly #hands: Object3D[] = [];
  /** What the file put in the hands, such as a sword. It is put away while they carry. */
  readonly #props: Object3D[] = [];
  #raised = 0;
  #carrying = false;
  #timeSeconds = 0;

  /** Returns nothing for a model that lacks two arms. */
  static of(model: Model, copy: Object3D, sockets: ReadonlyMap<string, Object3D>): Arms | undefined {
    const arms = new Arms();
    const skinned = model.meshes.some((mesh) => mesh instanceof SkinnedMesh);
    for (const side of sides) {
      const [arm, forearm] = [model.boneIn(copy, `${side}-arm`), model.boneIn(copy, `${side}-forearm`)];
      const hand = sockets.get(`${side}-hand`);
      if (!arm || !hand) return undefined;
      const aim = (bone: Object3D, end: Object3D, { x, y, z }: Vector3) =>
        aimed(copy, bone, end, new Vector3(side === "left" ? -x : x, y, z));
      let joints = animated(arm, model);
      if (joints.length === 0) {
        joints = forearm ? [aim(arm, forearm, UPPER_ARM), aim(forearm, hand, FOREARM)] : [aim(arm, hand, WHOLE_ARM)];
      }
      arms.#joints.push(...joints.map((joint) => ({ ...joint, unposed: joint.bone.quaternion.clone() })));
      arms.#hands.push(hand);
      if (skinned) arms.#props.push(...meshesOf(hand.parent ?? hand).filter((mesh) => !(mesh instanceof SkinnedMesh)));
    }
    return arms;
  }

  /** The point between the hands, in the world. Their world matrices must be up to date. */
  grip(): Vector3 {
    const [left, right] = this.#hands.map((hand) => new Vector3().setFromMatrixPosition(hand.matrixWorld));
    return left.lerp(right, 0.5);
  }

  /** Undoes `raise`. A mixer writes only what its clips change, so the pose would otherwise add up. */
  lower(): void {
    if (this.#raised > LEAST_RAISE) for (const { bone, unposed } of this.#joints) bone.quaternion.copy(unposed);
  }

  raise(carrying: boolean, seconds: number): void {
    if (carrying !== this.#carrying) for (const prop of this.#props) prop.visible = !carrying;
    this.#carrying = carrying;
    this.#timeSeconds += seconds;
    this.#raised = MathUtils.damp(this.#raised, Number(carrying), RAISE_PER_SECOND, seconds);
    if (this.#raised <= LEAST_RAISE) return;
    for (const joint of this.#joints) {
      joint.unposed.copy(joint.bone.quaternion);
      joint.bone.quaternion.slerp(joint.pose(this.#timeSeconds), this.#raised);
    }
  }
}
