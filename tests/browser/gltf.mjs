// Small glTF files for the tests, written out so that their measures can be read here.

const COMPONENT_TYPES = new Map([
  [Uint8Array, 5121],
  [Float32Array, 5126],
]);
const WIDTHS = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT4: 16 };

/** The corners of a box's twelve triangles. */
export function boxPoints(min, max) {
  const corner = (bits) => [0, 1, 2].map((axis) => ((bits >> axis) & 1 ? max : min)[axis]);
  const faces = [
    [0, 2, 3, 1],
    [4, 5, 7, 6],
    [0, 1, 5, 4],
    [2, 6, 7, 3],
    [0, 4, 6, 2],
    [1, 3, 7, 5],
  ];
  return new Float32Array(faces.flatMap(([a, b, c, d]) => [a, b, c, a, c, d]).flatMap(corner));
}

/** A file in the making. Node 0 is its root. */
export class Gltf {
  json = { asset: { version: "2.0" }, scenes: [{ nodes: [0] }] };
  #bytes = Buffer.alloc(0);

  /** Returns the item's index in that list. */
  add(list, item) {
    return (this.json[list] ??= []).push(item) - 1;
  }

  require(extension) {
    this.json.extensionsUsed = this.json.extensionsRequired = [...(this.json.extensionsUsed ?? []), extension];
  }

  /** Returns where the bytes lie, as a buffer view says it. */
  store({ buffer, byteOffset, byteLength }) {
    const place = { buffer: 0, byteOffset: this.#bytes.length, byteLength };
    const padding = Buffer.alloc(-byteLength & 3);
    this.#bytes = Buffer.concat([this.#bytes, Buffer.from(buffer, byteOffset, byteLength), padding]);
    return place;
  }

  accessor(type, array, more) {
    return this.add("accessors", {
      bufferView: this.add("bufferViews", this.store(array)),
      componentType: COMPONENT_TYPES.get(array.constructor),
      count: array.length / WIDTHS[type],
      type,
      ...more,
    });
  }

  /** A material that draws its colour whatever the light. */
  flat(pbrMetallicRoughness) {
    this.json.extensionsUsed = [...new Set([...(this.json.extensionsUsed ?? []), "KHR_materials_unlit"])];
    return this.add("materials", { pbrMetallicRoughness, extensions: { KHR_materials_unlit: {} } });
  }

  /** Returns a mesh. It follows `joint` of a skin, where that is given. */
  box(min, max, { material, joint } = {}) {
    const points = boxPoints(min, max);
    const each = (values) => new Array(points.length / 3).fill(values).flat();
    const attributes = {
      POSITION: this.accessor("VEC3", points, { min, max }),
      TEXCOORD_0: this.accessor("VEC2", new Float32Array(each([0.5, 0.5]))),
    };
    if (joint !== undefined) {
      attributes.JOINTS_0 = this.accessor("VEC4", new Uint8Array(each([joint, 0, 0, 0])));
      attributes.WEIGHTS_0 = this.accessor("VEC4", new Float32Array(each([1, 0, 0, 0])));
    }
    material ??= this.add("materials", {
      pbrMetallicRoughness: { baseColorFactor: [0.5, 0.3, 0.1, 1], metallicFactor: 0 },
    });
    return this.add("meshes", { primitives: [{ attributes, material }] });
  }

  /** A clip of one second. Each track is a node, a path, and values that are spread evenly over it. */
  clip(name, tracks) {
    const samplers = tracks.map(([, path, values]) => ({
      input: this.accessor("SCALAR", new Float32Array(values.map((_, at) => at / (values.length - 1))), {
        min: [0],
        max: [1],
      }),
      output: this.accessor(path === "rotation" ? "VEC4" : "VEC3", new Float32Array(values.flat())),
    }));
    const channels = tracks.map(([node, path], sampler) => ({ sampler, target: { node, path } }));
    this.add("animations", { name, samplers, channels });
  }

  #withBuffer(uri) {
    return { ...this.json, buffers: [{ byteLength: this.#bytes.length, uri }, ...(this.json.buffers ?? [])] };
  }

  /** As one .gltf file. */
  toJSON() {
    return this.#withBuffer(`data:application/octet-stream;base64,${this.#bytes.toString("base64")}`);
  }

  /** As a .gltf file and the .bin beside it. */
  toFiles(folder, name) {
    return { [`${folder}/${name}.gltf`]: this.#withBuffer(`${name}.bin`), [`${folder}/${name}.bin`]: this.#bytes };
  }

  toGlb() {
    const word = (value) => Buffer.from(new Uint32Array([value]).buffer);
    const chunk = (type, bytes) => Buffer.concat([word(bytes.length), Buffer.from(type), bytes]);
    const text = JSON.stringify(this.#withBuffer());
    const body = Buffer.concat([
      chunk("JSON", Buffer.from(text + " ".repeat(-text.length & 3))),
      chunk("BIN\0", this.#bytes),
    ]);
    return Buffer.concat([Buffer.from("glTF"), word(2), word(12 + body.length), body]);
  }
}

/** A file whose mesh 0 is a box from `min` to `max`. */
function gltf(min, max, rest) {
  const file = new Gltf();
  file.box(min, max);
  return { ...file.toJSON(), ...rest };
}

const turn = (axis, radians) => [...axis.map((part) => part * Math.sin(radians / 2)), Math.cos(radians / 2)];
const quarterTurn = turn([0, 1, 0], Math.PI / 2);

/** 1 m wide, 0.5 m high and 2 m long, with a bed that is turned a quarter to the left. */
export const cart = gltf([-0.5, 0, -1], [0.5, 0.5, 1], {
  nodes: [
    { mesh: 0, children: [1] },
    { name: "cart bed", translation: [0, 0.5, 0.25], rotation: quarterTurn },
  ],
});

/** 2 m tall and facing +z, with its back 0.25 m behind its spine. Its bones are turned, and in centimetres. */
export const robot = gltf([-0.5, 0, -0.25], [0.5, 2, 0.125], {
  nodes: [
    { mesh: 0, children: [1] },
    { name: "mixamorig:Hips", translation: [0, 1, 0], rotation: quarterTurn, scale: [0.01, 0.01, 0.01], children: [2] },
    { name: "mixamorig:Spine2", translation: [0, 50, 0] },
  ],
  skins: [{ joints: [1, 2] }],
});

/**
 * A figure 1.7 tall that faces +z, before its root's `scale` and `yaw`, with a node "nose" ahead of its
 * face. Its arms are 0.6 long, and stretch sideways from shoulders at a height of 1.3.
 *
 * `limbs(side)` names an arm's joints, from the shoulder on. Clip N of `clips` holds the node "flag" at
 * a height of N + 1, swings the arms, and carries the trunk forward by `travel`.
 */
export function humanoid({ limbs, skinned = true, scale = 1, yaw = 0, clips = [], travel = 0, sword = false }) {
  const file = new Gltf();
  const places = [];
  const joints = [];
  const node = (parent, name, at, more) => {
    const translation = at.map((value, axis) => value - (places[parent]?.[axis] ?? 0));
    const index = file.add("nodes", { name, translation, ...more });
    if (parent !== undefined) (file.json.nodes[parent].children ??= []).push(index);
    places[index] = at;
    return index;
  };
  const bone = (parent, name, at, min, max) => {
    const index = node(parent, name, at);
    const joint = joints.push(index) - 1;
    const local = (corner) => corner.map((value, axis) => value - at[axis]);
    if (skinned) node(0, `skin ${joint} mesh`, [0, 0, 0], { mesh: file.box(min, max, { joint }), skin: 0 });
    else file.json.nodes[index].mesh = file.box(local(min), local(max));
    return index;
  };

  node(undefined, "figure", [0, 0, 0], { scale: [scale, scale, scale], rotation: turn([0, 1, 0], yaw) });
  const flag = node(0, "flag", [0, 0, 0]);
  const trunk = bone(0, "torso", [0, 1, 0], [-0.2, 0, -0.1], [0.2, 1.7, 0.1]);
  node(trunk, "nose", [0, 1.6, 0.1]);
  const shoulders = ["left", "right"].map((side) => {
    const sign = side === "left" ? 1 : -1;
    const names = limbs(side);
    const reaches = names.length === 1 ? [0.2, 0.8] : [0.2, 0.5, 0.75, 0.8];
    let last = trunk;
    const arm = names.map((name, at) => {
      const [from, to] = [reaches[at] * sign, reaches[at + 1] * sign];
      return (last = bone(
        last,
        name,
        [from, 1.3, 0],
        [Math.min(from, to), 1.27, -0.03],
        [Math.max(from, to), 1.33, 0.03],
      ));
    });
    if (sword && side === "right") node(last, "sword", places[last], { mesh: file.box([0, 0, 0], [0.02, 0.02, 1]) });
    return { index: arm[0], sign };
  });
  if (skinned) {
    const inverses = joints.flatMap((index) => [
      1,
      0,
      0,
      0,
      0,
      1,
      0,
      0,
      0,
      0,
      1,
      0,
      ...places[index].map((at) => -at),
      1,
    ]);
    file.add("skins", { joints, inverseBindMatrices: file.accessor("MAT4", new Float32Array(inverses)) });
  }
  clips.forEach((name, number) => {
    const swing = ({ sign }) =>
      name.startsWith("holding")
        ? [0, 0].map(() => turn([0, 1, 0], (-sign * Math.PI) / 2))
        : [1.4, 0.9, 1.4].map((down) => turn([0, 0, 1], -sign * down));
    file.clip(name, [
      [flag, "translation", [0, 0].map(() => [0, number + 1, 0])],
      [trunk, "translation", [0, /walk|run/i.test(name) ? travel : 0].map((z) => [0, 1, z])],
      ...shoulders.map((shoulder) => [shoulder.index, "rotation", swing(shoulder)]),
    ]);
  });
  return file;
}
