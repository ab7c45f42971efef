/** Finds a humanoid's bones by their names, however its maker's tools spell them. */
import { Bone, type Object3D, Vector3 } from "three";

export const sides = ["left", "right"] as const;
export type Side = (typeof sides)[number];

/** How Mixamo, VRM, Blender and Unreal rigs end each bone's name, the best match first. */
const trunkEndings = {
  head: ["head"],
  chest: ["upperchest", "chest", "spine2", "spine03", "spine003", "torso", "spine1", "spine"],
  hips: ["hips", "pelvis"],
};

/** The same, without the side. */
const limbEndings = {
  arm: ["upperarm", "arm"],
  forearm: ["forearm", "lowerarm"],
  hand: ["hand", "wrist"],
  leg: ["upperleg", "upleg", "thigh", "leg"],
  foot: ["foot"],
};

export type BoneRole = keyof typeof trunkEndings | `${Side}-${keyof typeof limbEndings}`;
export type Bones = Partial<Record<BoneRole, Object3D>>;

/** The creator's own choices, by the names in the file. */
export type BoneNames = Partial<Record<BoneRole, string>>;

const endings = new Map(Object.entries(trunkEndings) as [BoneRole, string[]][]);
for (const [limb, words] of Object.entries(limbEndings)) {
  for (const side of sides) {
    const spellings = words.flatMap((word) => [side + word, word + side, word + side[0], side[0] + word]);
    endings.set(`${side}-${limb}` as BoneRole, spellings);
  }
}

/** The loader rewrites names that have spaces or dots, and keeps the file's own aside. */
export function nameOf(node: Object3D): string {
  return (node.userData.name as string | undefined) ?? node.name;
}

export function findNode(root: Object3D, name: string): Object3D | undefined {
  if (root.name === name || nameOf(root) === name) return root;
  for (const child of root.children) {
    const found = findNode(child, name);
    if (found) return found;
  }
  return undefined;
}

/** Of names that end alike the shortest wins, so `hand_l` comes before `ik_hand_l`. */
function matchBones(nodes: Object3D[]): Bones {
  const squeeze = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, "");
  // Some exporters number every node, as in `LeftHand_011`.
  const names = nodes
    .flatMap((node) => [nameOf(node), nameOf(node).replace(/_\d+$/, "")].map((name) => ({ node, name: squeeze(name) })))
    .sort((a, b) => a.name.length - b.name.length);
  const bones: Bones = {};
  for (const [role, spellings] of endings) {
    const match = spellings.flatMap((ending) => names.filter(({ name }) => name.endsWith(ending))).at(0);
    if (match) bones[role] = match.node;
  }
  return bones;
}

/** `complain` hears of each name that the model lacks. */
export function findBones(root: Object3D, names: BoneNames = {}, complain?: (words: string) => void): Bones {
  const nodes: Object3D[] = [];
  root.traverse((node) => nodes.push(node));
  const skeleton = nodes.filter((node) => node instanceof Bone);
  const candidates = skeleton.length > 0 ? skeleton : nodes;
  let bones = matchBones(candidates);
  // A figure of rigid parts has no skeleton. It takes two arms to tell one from a hammer with a head.
  if (skeleton.length === 0 && !(bones["left-arm"] && bones["right-arm"])) bones = {};
  for (const [role, name] of Object.entries(names) as [BoneRole, string][]) {
    const node = findNode(root, name);
    if (!endings.has(role)) complain?.(`names a bone for "${role}". The roles are: ${[...endings.keys()].join(", ")}.`);
    else if (node) bones[role] = node;
    else complain?.(`has no bone "${name}". Its bones are: ${candidates.map(nameOf).filter(Boolean).join(", ")}.`);
  }
  return bones;
}

/** The quarter turns, in radians, that bring a humanoid's right side to +x, so that it faces ahead. */
export function turnAhead(bones: Bones): number | undefined {
  for (const limb of ["arm", "leg", "hand", "foot"] as const) {
    const [left, right] = sides.map((side) => bones[`${side}-${limb}`]?.getWorldPosition(new Vector3()));
    if (!left || !right || left.equals(right)) continue;
    const quarters = Math.round(Math.atan2(right.z - left.z, right.x - left.x) / (Math.PI / 2));
    return (((quarters + 4) % 4) * Math.PI) / 2;
  }
  return undefined;
}
