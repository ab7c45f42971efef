import { Bone, Matrix4, Object3D, Raycaster, Vector3 } from "three";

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

/** How Mixamo, VRM, Blender and Unreal rigs end each bone's name, the best match first. */
const boneEndings: Record<Exclude<HumanoidSocket, "back">, string[]> = {
  head: ["head"],
  chest: ["upperchest", "chest", "spine2", "spine03", "spine003", "torso", "spine1", "spine"],
  hips: ["hips", "pelvis"],
  "left-hand": ["lefthand", "handl", "lhand"],
  "right-hand": ["righthand", "handr", "rhand"],
  "left-foot": ["leftfoot", "footl", "lfoot"],
  "right-foot": ["rightfoot", "footr", "rfoot"],
};

/** The loader rewrites names that have spaces or dots, and keeps the file's own aside. */
export function findNode(root: Object3D, name: string): Object3D | undefined {
  if (root.name === name || root.userData.name === name) return root;
  for (const child of root.children) {
    const found = findNode(child, name);
    if (found) return found;
  }
  return undefined;
}

/** A node that follows `bone`, and is now at `position` with the world's axes. */
function hang(bone: Object3D, position: Vector3): Object3D {
  const socket = new Object3D();
  socket.applyMatrix4(bone.matrixWorld.clone().invert().multiply(new Matrix4().setPosition(position)));
  bone.add(socket);
  return socket;
}

function surfaceBehind(body: Object3D, chest: Vector3): Vector3 {
  const ray = new Raycaster(chest.clone().setZ(chest.z + 100), new Vector3(0, 0, -1));
  return ray.intersectObject(body)[0]?.point ?? chest;
}

/** Gives a rigged model the humanoid sockets. It must be at rest, at the origin and unturned. */
export function rigSockets(body: Object3D): Map<string, Object3D> {
  const sockets = new Map<string, Object3D>();
  const bones: { bone: Object3D; name: string }[] = [];
  body.updateMatrixWorld(true);
  body.traverse((bone) => {
    if (bone instanceof Bone) bones.push({ bone, name: bone.name.toLowerCase().replace(/[^a-z0-9]/g, "") });
  });
  for (const [socket, endings] of Object.entries(boneEndings)) {
    const bone = endings.flatMap((ending) => bones.filter(({ name }) => name.endsWith(ending)))[0]?.bone;
    if (!bone) continue;
    const position = bone.getWorldPosition(new Vector3());
    sockets.set(socket, hang(bone, position));
    if (socket === "chest") sockets.set("back", hang(bone, surfaceBehind(body, position)));
  }
  return sockets;
}
