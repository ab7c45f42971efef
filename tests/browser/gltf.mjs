// Small glTF files for the tests, written out so that their measures can be read here.

/** A file whose mesh 0 is a box from `min` to `max`. Node 0 is its root. */
function gltf(min, max, rest) {
  const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
    [0, 1, 2].map((axis) => ((bits >> axis) & 1 ? max : min)[axis]),
  );
  const faces = [
    [0, 2, 3, 1],
    [4, 5, 7, 6],
    [0, 1, 5, 4],
    [2, 6, 7, 3],
    [0, 4, 6, 2],
    [1, 3, 7, 5],
  ];
  const points = new Float32Array(
    faces.flatMap(([a, b, c, d]) => [a, b, c, a, c, d]).flatMap((corner) => corners[corner]),
  );
  const { byteLength } = points;
  return {
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorFactor: [0.5, 0.3, 0.1, 1], metallicFactor: 0 } }],
    accessors: [{ bufferView: 0, componentType: 5126, count: points.length / 3, type: "VEC3", min, max }],
    bufferViews: [{ buffer: 0, byteLength }],
    buffers: [
      { byteLength, uri: `data:application/octet-stream;base64,${Buffer.from(points.buffer).toString("base64")}` },
    ],
    ...rest,
  };
}

const quarterTurn = [0, Math.SQRT1_2, 0, Math.SQRT1_2];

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
