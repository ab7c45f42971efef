import { Matrix4, type Mesh, Object3D, Raycaster, SkinnedMesh, Vector3 } from "three";
import { type Bones, sides } from "./bones.js";
import { meshesOf, pointsOf } from "./meshes.js";

/** The points that every humanoid body has. At rest their axes are the body's: y up, -z ahead. */
export const humanoidSockets = [
  "head",
  "chest",
  "back",
  "hips",
  "left-hand",
  "right-hand",
  "left-foot",
  "right-foot",
] as const;

export type HumanoidSocket = (typeof humanoidSockets)[number];

/** What lies beyond this share of a limb's length is its hand, or its foot. */
const TIP_SHARE = 0.8;

const nodeName = (socket: string) => `roomkeep:${socket}`;

/** Adds a node that follows `bone`, and is now at `position` with the world's axes. */
function hang(name: HumanoidSocket, bone: Object3D, position = bone.getWorldPosition(new Vector3())): void {
  const socket = Object.assign(new Object3D(), { name: nodeName(name) });
  socket.applyMatrix4(bone.matrixWorld.clone().invert().multiply(new Matrix4().setPosition(position)));
  bone.add(socket);
}

function surfaceBehind(body: Object3D, chest: Vector3): Vector3 {
  const ray = new Raycaster(chest.clone().setZ(chest.z + 100), new Vector3(0, 0, -1));
  return ray.intersectObject(body)[0]?.point ?? chest;
}

/** The points of a mesh that a limb moves, in the world. */
function pointsMovedBy(limb: Set<Object3D>, mesh: Mesh): Vector3[] {
  let points: Vector3[] = [];
  if (mesh instanceof SkinnedMesh) {
    const { skinIndex, skinWeight } = (mesh as Mesh).geometry.attributes;
    const follows = (vertex: number, at: number) =>
      skinWeight.getComponent(vertex, at) >= 0.5 && limb.has(mesh.skeleton.bones[skinIndex.getComponent(vertex, at)]);
    points = pointsOf(mesh as Mesh).filter((_, vertex) => [0, 1, 2, 3].some((at) => follows(vertex, at)));
  } else if (limb.has(mesh)) {
    points = pointsOf(mesh);
  }
  return points.map((point) => point.applyMatrix4(mesh.matrixWorld));
}

/** The far end of a limb that has no bone there. */
function tipOf(body: Object3D, limb: Object3D): Vector3 {
  const nodes = new Set<Object3D>();
  limb.traverse((node) => nodes.add(node));
  const joint = limb.getWorldPosition(new Vector3());
  const points = meshesOf(body).flatMap((mesh) => pointsMovedBy(nodes, mesh));
  const length = points.reduce((most, point) => Math.max(most, point.distanceTo(joint)), 0);
  const tip = points.filter((point) => point.distanceTo(joint) >= length * TIP_SHARE);
  return tip.length > 0 ? tip.reduce((sum, point) => sum.add(point)).divideScalar(tip.length) : joint;
}

/** Gives a model the sockets that its bones allow. It must be at rest and at the origin. Copies inherit them. */
export function addSockets(body: Object3D, bones: Bones): void {
  for (const name of ["head", "chest", "hips"] as const) if (bones[name]) hang(name, bones[name]);
  if (bones.chest) hang("back", bones.chest, surfaceBehind(body, bones.chest.getWorldPosition(new Vector3())));
  for (const side of sides) {
    const limbs = [
      [`${side}-hand`, bones[`${side}-forearm`] ?? bones[`${side}-arm`]],
      [`${side}-foot`, bones[`${side}-leg`]],
    ] as const;
    for (const [name, limb] of limbs) {
      const bone = bones[name];
      if (bone) hang(name, bone);
      else if (limb) hang(name, limb, tipOf(body, limb));
    }
  }
}

/** The humanoid sockets of a model's copy. */
export function socketsOf(copy: Object3D): Map<string, Object3D> {
  return new Map(
    humanoidSockets.flatMap((name) => {
      const socket = copy.getObjectByName(nodeName(name));
      return socket ? [[name, socket] as const] : [];
    }),
  );
}
