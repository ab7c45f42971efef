/** Brings a model from its maker's axes and units to the game's. */
import { Box3, type Object3D } from "three";
import { type Bones, turnAhead } from "./bones.js";

export interface Fit {
  /** Multiplies its size. */
  scale?: number;
  /** Sizes it to this many metres, in place of `scale`, and stands it on the ground. */
  height?: number;
  /** Radians about y. By default a humanoid is turned to face ahead, and anything else stays. */
  yaw?: number;
  /** Radians about x, before `yaw`: `-Math.PI / 2` stands up a model that was made with z up. */
  pitch?: number;
}

const HUMANOID_METRES = 1.7;
/** A humanoid outside these was exported in other units, such as centimetres. */
const LIKELY_METRES = { least: 0.1, most: 20 };

/** Returns the scale and the yaw that it gave the model. */
export function fit(scene: Object3D, bones: Bones, wanted: Fit): { scale: number; yaw: number } {
  for (const key of ["scale", "height", "yaw", "pitch"] as const) {
    const value = wanted[key];
    if (value !== undefined && !Number.isFinite(value)) throw new Error(`its "${key}" must be a number.`);
  }
  scene.rotation.set(wanted.pitch ?? 0, 0, 0, "YXZ");
  const ahead = turnAhead(bones);
  const yaw = (scene.rotation.y = wanted.yaw ?? ahead ?? 0);
  scene.updateMatrixWorld(true);

  const { min, max } = new Box3().setFromObject(scene, true);
  const measured = max.y - min.y;
  const unlikely = ahead !== undefined && (measured < LIKELY_METRES.least || measured > LIKELY_METRES.most);
  const height = wanted.height ?? (unlikely && wanted.scale === undefined ? HUMANOID_METRES : undefined);
  let scale = wanted.scale ?? 1;
  if (height !== undefined && measured > 0) {
    scale = height / measured;
    scene.position.y = -min.y * scale;
  }
  scene.scale.multiplyScalar(scale);
  return { scale, yaw };
}
