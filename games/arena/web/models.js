import { sculpt, THREE } from "../../roomkeep/view.js";

/** @import { Sculpture } from "../../roomkeep/view.js" */

const STONE = "#8d93a1";
const DARK_STONE = "#666b7a";
const WOOD = "#8b5e3c";
const STEEL = "#dfe6ee";
const GOLD = "#ffc94a";

/**
 * @param {string} fur
 * @param {string} mane
 * @param {string} eyes
 * @param {number} size
 */
function wolf(fur, mane, eyes, size) {
  const shape = sculpt()
    .box(fur, [0.42, 0.4, 0.95], { at: [0, 0.55, 0.1] })
    .box(mane, [0.54, 0.52, 0.42], { at: [0, 0.62, -0.25] })
    .box(fur, [0.4, 0.34, 0.34], { at: [0, 0.8, -0.58] })
    .box(mane, [0.2, 0.17, 0.3], { at: [0, 0.72, -0.86] })
    .box("#1c1a22", [0.1, 0.08, 0.06], { at: [0, 0.78, -1.02] })
    .box(mane, [0.13, 0.13, 0.55], { at: [0, 0.78, 0.75], turn: [-0.6, 0, 0] });
  for (const side of [-1, 1]) {
    shape.cylinder(fur, 0.1, 0.22, { top: 0, sides: 4, at: [0.13 * side, 1.07, -0.52] });
    shape.box(eyes, [0.08, 0.06, 0.06], { at: [0.12 * side, 0.88, -0.74] });
    for (const z of [-0.25, 0.45]) shape.box(fur, [0.13, 0.4, 0.14], { at: [0.15 * side, 0.2, z] });
  }
  const mesh = shape.mesh();
  mesh.scale.setScalar(size);
  return mesh;
}

const pedestal = () =>
  sculpt()
    .cylinder(DARK_STONE, 0.55, 0.15, { at: [0, 0.07, 0], sides: 8 })
    .cylinder(STONE, 0.38, 0.6, { at: [0, 0.4, 0], sides: 8 })
    .cylinder("#8e2f3c", 0.48, 0.1, { at: [0, 0.75, 0], sides: 8 });

/**
 * @param {Sculpture} shape
 * @param {number} x
 * @param {number} y
 * @param {number} z
 */
const flame = (shape, x, y, z) =>
  shape
    .cylinder("#33303a", 0.15, 0.2, { top: 0.32, at: [x, y + 0.1, z], sides: 6 })
    .cylinder("#ff8a2a", 0.24, 0.55, { top: 0, at: [x, y + 0.47, z], sides: 5 });

/**
 * A floor of slabs inside a wall. The near wall is low, so that it hides no one.
 * @param {{ width: number, depth: number, z: number, slabs: string[], outside: string }} plan
 */
function yard({ width, depth, z, slabs, outside }) {
  const shape = sculpt().box(outside, [90, 0.1, 90], { at: [0, -0.2, 0] });
  for (let column = 0; column < width; column++) {
    for (let row = 0; row < depth; row++) {
      const color = slabs[((column * 7 + row * 13 + column * row) % 11) % slabs.length];
      const slab = new THREE.PlaneGeometry().rotateX(-Math.PI / 2);
      shape.add(color, slab, { at: [column + 0.5 - width / 2, 0, z + row + 0.5 - depth / 2] });
    }
  }
  const [east, north, south] = [width / 2 + 0.4, z - depth / 2 - 0.4, z + depth / 2 + 0.4];
  shape.box(DARK_STONE, [width + 1.6, 2.2, 0.8], { at: [0, 1.1, north] });
  shape.box(DARK_STONE, [width + 1.6, 0.5, 0.8], { at: [0, 0.25, south] });
  for (let x = -east; x <= east + 0.1; x += east / 4) shape.box(STONE, [0.9, 2.7, 1], { at: [x, 1.35, north] });
  for (const x of [-east, east]) {
    shape.box(DARK_STONE, [0.8, 1.4, depth], { at: [x, 0.7, z] });
    for (const along of [-0.25, 0.25]) flame(shape, x, 1.4, z + along * depth);
  }
  return shape;
}

function pit() {
  const shape = yard({ width: 24, depth: 20, z: 0, slabs: ["#c9a670", "#c4a069", "#cdab77"], outside: "#2a2330" });
  for (const x of [-9, 9]) {
    shape.cylinder("#8d6c48", 1.7, 0.04, { at: [x, 0.02, -7], sides: 9 });
    for (const turn of [0.4, 2, 4]) {
      shape.box("#f1e9d6", [0.6, 0.08, 0.1], {
        at: [x + Math.cos(turn), 0.08, -7 + Math.sin(turn)],
        turn: [0, turn * 2, 0],
      });
    }
  }
  return shape;
}

function gate() {
  const shape = sculpt()
    .cylinder("#9ff0ff", 2, 0.04, { at: [0, 0.02, 0], sides: 40 })
    .cylinder("#2f7fa8", 1.85, 0.05, { at: [0, 0.025, 0], sides: 40 })
    .box("#141824", [2.6, 2.6, 0.3], { at: [0, 1.3, -2.45] })
    .box(STONE, [4, 0.6, 0.9], { at: [0, 2.9, -2.4] });
  for (const x of [-1.6, 1.6]) flame(shape.box(STONE, [0.7, 2.6, 0.8], { at: [x, 1.3, -2.4] }), x, 3.2, -2.4);
  for (const x of [-0.9, -0.45, 0, 0.45, 0.9]) shape.box("#59606e", [0.08, 2.6, 0.08], { at: [x, 1.3, -2.25] });
  return shape;
}

export const models = {
  pit,
  gate,
  lobby: () => yard({ width: 15, depth: 13, z: -1, slabs: ["#a3a9b5", "#9aa1ae", "#adb2bc"], outside: "#35553f" }),
  wolf: () => wolf("#70757f", "#a4a9b3", "#ffe14a", 1),
  alpha: () => wolf("#2f2b38", "#7a2730", "#ff4030", 2),
  pillar: () =>
    flame(
      sculpt()
        .cylinder(DARK_STONE, 0.85, 0.3, { at: [0, 0.15, 0], sides: 8 })
        .cylinder(STONE, 0.68, 1.6, { at: [0, 1.1, 0], sides: 8 }),
      0,
      1.9,
      0,
    ),
  dummy: () =>
    sculpt()
      .cylinder(WOOD, 0.08, 1.2, { at: [0, 0.6, 0] })
      .box(WOOD, [1.1, 0.1, 0.1], { at: [0, 1.1, 0] })
      .cylinder("#dcc078", 0.28, 0.65, { at: [0, 0.95, 0] })
      .ball("#dcc078", 0.22, { at: [0, 1.5, 0] })
      .cylinder("#c8402f", 0.14, 0.05, { at: [0, 0.95, 0.27], turn: [Math.PI / 2, 0, 0] }),
  crate: () =>
    sculpt()
      .box(WOOD, [0.94, 0.58, 0.94], { at: [0, 0.29, 0] })
      .box("#6e452a", [1, 0.1, 1], { at: [0, 0.05, 0] })
      .box("#a9774c", [1, 0.1, 1], { at: [0, 0.55, 0] }),
  arrow: () =>
    sculpt()
      .box("#f1e9d6", [0.06, 0.06, 0.8], { at: [0, 0, 0.3] })
      .box(STEEL, [0.14, 0.08, 0.16], { at: [0, 0, -0.1] })
      .box("#c8402f", [0.2, 0.04, 0.2], { at: [0, 0, 0.65] }),
  blade: () =>
    sculpt()
      .box(STEEL, [0.05, 0.12, 0.8], { at: [0, 0, -0.5] })
      .box(GOLD, [0.08, 0.3, 0.06], { at: [0, 0, -0.1] }),
  sword: () =>
    pedestal()
      .box(STEEL, [0.16, 0.8, 0.05], { at: [0, 1.2, 0] })
      .box(GOLD, [0.5, 0.09, 0.1], { at: [0, 1.6, 0] })
      .box(WOOD, [0.08, 0.28, 0.08], { at: [0, 1.78, 0] }),
  shield: () =>
    pedestal()
      .cylinder("#3f6fc4", 0.45, 0.1, { at: [0, 1.25, 0], turn: [1.2, 0, 0], sides: 12 })
      .ball(GOLD, 0.14, { at: [0, 1.27, 0.05] }),
  amulet: () =>
    pedestal()
      .cylinder(GOLD, 0.3, 0.08, { at: [0, 1.15, 0], turn: [1.2, 0, 0], sides: 6 })
      .ball("#4ac8ff", 0.2, { at: [0, 1.17, 0.05], detail: 0 }),
  boots: () =>
    [-0.16, 0.16].reduce(
      (shape, x) =>
        shape
          .box(WOOD, [0.2, 0.45, 0.22], { at: [x, 1.03, -0.08] })
          .box("#6e452a", [0.22, 0.16, 0.45], { at: [x, 0.88, 0.03] }),
      pedestal(),
    ),
};
