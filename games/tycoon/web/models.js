import { sculpt, THREE } from "../../roomkeep/view.js";

/** @import { Sculpture, Triple } from "../../roomkeep/view.js" */

const RED = "#e0503f";
const TEAL = "#3fb0a8";
const CREAM = "#fff4df";
const STEEL = "#c3cad1";
const IRON = "#3b4048";
const WOOD = "#b9814f";

/**
 * A model that shows its store's goods, one at each place.
 * @param {Sculpture} shape
 * @param {Triple[]} places
 */
function withSlots(shape, places) {
  const model = new THREE.Group().add(shape.mesh());
  places.forEach((place, index) => {
    const slot = new THREE.Object3D();
    slot.name = `slot-${index}`;
    slot.position.set(...place);
    model.add(slot);
  });
  return model;
}

/**
 * @param {number[]} xs
 * @param {number} y
 * @param {number[]} zs
 * @returns {Triple[]}
 */
const grid = (xs, y, zs) => zs.flatMap((z) => xs.map((x) => /** @type {Triple} */ ([x, y, z])));

/**
 * @param {string} body
 * @param {string} top
 */
function cooker(body, top) {
  const shape = sculpt()
    .box(body, [2, 0.8, 1], { at: [0, 0.45, 0] })
    .box(IRON, [1.9, 0.1, 0.9], { at: [0, 0.05, 0] })
    .box(top, [1.85, 0.06, 0.88], { at: [0, 0.88, 0] })
    .box(STEEL, [2, 0.7, 0.08], { at: [0, 1.2, -0.5] })
    .cylinder(STEEL, 1.1, 0.45, { top: 0.45, sides: 4, at: [0, 2.3, -0.7], turn: [0, Math.PI / 4, 0] });
  for (const x of [-0.6, 0, 0.6]) shape.cylinder(CREAM, 0.08, 0.08, { at: [x, 0.62, 0.52], turn: [Math.PI / 2, 0, 0] });
  return withSlots(shape, grid([-0.6, 0, 0.6], 0.91, [0.22, -0.22]));
}

function fries() {
  const shape = sculpt().cylinder(RED, 0.15, 0.2, { top: 0.21, sides: 4, turn: [0, Math.PI / 4, 0] });
  for (const [index, at] of grid([-0.08, 0, 0.08], 0.12, [-0.07, 0.07]).entries()) {
    shape.box("#ffd24d", [0.055, 0.2, 0.055], { at, turn: [at[2] * 2, index, -at[0] * 2] });
  }
  return shape;
}

/**
 * @param {Sculpture} shape
 * @param {number} x
 * @param {number} z
 */
function plant(shape, x, z) {
  shape.cylinder("#c96f45", 0.25, 0.45, { top: 0.34, at: [x, 0.22, z] }).ball("#4fa254", 0.5, { at: [x, 0.85, z] });
}

/** The floor, the walls and the street. It matches the scene's bounds in game.json. */
function diner() {
  const shape = sculpt()
    .box("#86c26b", [90, 0.1, 70], { at: [0, -0.14, 0] })
    .box("#d7d2c6", [4, 0.1, 70], { at: [10, -0.06, 0] })
    .box("#555b66", [7, 0.1, 70], { at: [15.5, -0.1, 0] })
    .box(CREAM, [17.4, 2.8, 0.3], { at: [-0.7, 1.4, -6.65] })
    .box(TEAL, [17.4, 1.1, 0.34], { at: [-0.7, 0.55, -6.65] })
    .box(RED, [17.5, 0.25, 0.5], { at: [-0.7, 2.9, -6.65] })
    .box(CREAM, [0.3, 2.8, 13.3], { at: [-9.25, 1.4, 0] })
    .box(TEAL, [0.34, 1.1, 13.3], { at: [-9.25, 0.55, 0] })
    .box(RED, [0.5, 0.25, 13.5], { at: [-9.25, 2.9, 0] })
    .box(TEAL, [17.4, 0.35, 0.3], { at: [-0.7, 0.17, 6.65] });
  for (let x = -9; x < 8; x++) {
    for (let z = -6; z <= 6; z++) {
      const tiles = x < 2.5 ? ["#f4efe4", "#d3dfe0"] : ["#f8e6cd", "#efb49b"];
      shape.add(tiles[Math.abs(x + z) % 2], new THREE.PlaneGeometry().rotateX(-Math.PI / 2), { at: [x + 0.5, 0, z] });
    }
  }
  for (let z = -30; z < 30; z += 3) shape.box(CREAM, [0.2, 0.1, 1.5], { at: [15.5, -0.09, z] });
  for (const x of [4, 6.4]) shape.box("#a9def2", [1.8, 1.1, 0.36], { at: [x, 1.9, -6.65] });
  for (const x of [-8, -3, 2, 7]) plant(shape, x, 7.5);
  return shape;
}

export const models = {
  diner,
  fries,
  burger: () =>
    sculpt()
      .cylinder("#e3a455", 0.19, 0.06, { at: [0, 0.03, 0] })
      .cylinder("#5e3420", 0.205, 0.06, { at: [0, 0.09, 0] })
      .box("#ffc933", [0.34, 0.015, 0.34], { at: [0, 0.125, 0] })
      .cylinder("#6cc04a", 0.21, 0.025, { at: [0, 0.145, 0], sides: 7 })
      .cylinder("#e8ad5d", 0.195, 0.1, { top: 0.11, at: [0, 0.21, 0] }),
  grill: () => cooker(RED, IRON),
  fryer: () => cooker("#f0a830", "#9a6a1e"),
  locked: () =>
    sculpt()
      .box("#aab3ba", [2, 0.5, 1], { at: [0, 0.25, 0] })
      .box("#f2c744", [2.02, 0.12, 1.02], { at: [0, 0.3, 0] }),
  pad: () =>
    sculpt()
      .cylinder("white", 0.95, 0.03, { at: [0, 0.015, 0], sides: 28 })
      .cylinder("#58c46b", 0.85, 0.04, { at: [0, 0.02, 0], sides: 28 })
      .cylinder("#ffd447", 0.35, 0.06, { at: [0, 0.03, 0], sides: 20 }),
  counter: () =>
    withSlots(
      sculpt()
        .box(RED, [1, 0.8, 2.7], { at: [0, 0.4, 0] })
        .box(CREAM, [1.15, 0.1, 2.85], { at: [0, 0.85, 0] }),
      [0.9, 1.2].flatMap((y) => grid([0.25, -0.25], y, [-1.1, -0.55, 0, 0.55, 1.1])),
    ),
  till: () =>
    sculpt()
      .box(RED, [1, 0.8, 1], { at: [0, 0.4, 0] })
      .box(CREAM, [1.15, 0.1, 1.15], { at: [0, 0.85, 0] })
      .box(IRON, [0.65, 0.22, 0.6], { at: [0, 1, 0] })
      .box("#8df0b0", [0.45, 0.25, 0.06], { at: [0, 1.25, -0.15], turn: [-0.3, 0, 0] }),
  desk: () =>
    sculpt()
      .box(WOOD, [1.1, 0.1, 2], { at: [0, 0.75, 0] })
      .box("#94643a", [0.95, 0.7, 1.8], { at: [0, 0.35, 0] })
      .box(IRON, [0.08, 0.45, 0.7], { at: [-0.2, 1.1, -0.3] })
      .box("white", [0.45, 0.04, 0.35], { at: [0.15, 0.82, 0.5], turn: [0, 0.3, 0] }),
  bin: () =>
    sculpt()
      .cylinder("#5d8f77", 0.32, 0.8, { top: 0.4, at: [0, 0.4, 0] })
      .cylinder(IRON, 0.33, 0.02, { at: [0, 0.8, 0] }),
  trolley: () =>
    withSlots(
      sculpt()
        .box(STEEL, [1.4, 0.08, 0.8], { at: [0, 0.6, 0] })
        .box(IRON, [1.2, 0.56, 0.6], { at: [0, 0.28, 0] }),
      [0.64, 0.94].flatMap((y) => grid([-0.45, 0, 0.45], y, [-0.2, 0.2])),
    ),
  hat: () =>
    sculpt()
      .cylinder("white", 0.24, 0.25, { at: [0, 0.35, 0] })
      .ball("white", 0.32, { at: [0, 0.55, 0], stretch: [1, 0.55, 1] }),
};
