// The yard's goods and stations. Each shows its store on nodes named slot-0, slot-1 and so on.
import { sculpt, THREE } from "../../roomkeep/view.js";
import { paint } from "./palette.js";

/** @typedef {[number, number, number]} Triple */
/** @typedef {ReturnType<typeof sculpt>} Sculpture */

const QUARTER_TURN = Math.PI / 2;
const BOTTLE_ON_SHOW = 0.62;

/**
 * @param {string} name
 * @param {Triple} at
 * @param {THREE.Object3D} [object]
 */
function node(name, at, object = new THREE.Object3D()) {
  object.name = name;
  object.position.set(...at);
  return object;
}

/**
 * @param {Sculpture} shape
 * @param {Triple[]} places Where its goods stand.
 * @param {number} scale Their size there.
 */
function withSlots(shape, places, scale) {
  const slots = places.map((at, index) => node(`slot-${index}`, at));
  for (const slot of slots) slot.scale.setScalar(scale);
  return new THREE.Group().add(shape.mesh(), ...slots);
}

/**
 * @param {number} across
 * @param {number} rows
 * @param {number} pitch
 * @param {Triple} middle
 * @returns {Triple[]} The row nearest the camera comes first.
 */
function grid(across, rows, pitch, [x, y, z]) {
  return Array.from({ length: across * rows }, (_, index) => [
    x + ((index % across) - (across - 1) / 2) * pitch,
    y,
    z + ((rows - 1) / 2 - Math.floor(index / across)) * pitch,
  ]);
}

/**
 * Adds four walls round a rectangle.
 * @param {Sculpture} shape
 * @param {string} color
 * @param {Triple} size
 * @param {Triple} middle
 */
function walls(shape, color, [width, height, depth], [x, y, z], thickness = 0.06) {
  for (const side of [-0.5, 0.5]) {
    shape.box(color, [width, height, thickness], { at: [x, y, z + side * (depth - thickness)] });
    shape.box(color, [thickness, height, depth - 2 * thickness], { at: [x + side * (width - thickness), y, z] });
  }
  return shape;
}

/**
 * @param {number} width
 * @param {number} depth
 * @returns {[number, number][]}
 */
function corners(width, depth) {
  return [-0.5, 0.5].flatMap((x) => [-0.5, 0.5].map((z) => [x * width, z * depth]));
}

/** @param {string} color */
function lime(color) {
  return sculpt()
    .ball(color, 0.135, { stretch: [1.1, 1, 1] })
    .ball(paint.leaf, 0.05, { at: [0.03, 0.13, 0], stretch: [1.4, 0.4, 0.8], detail: 0 });
}

/** @param {string} color */
function bottle(color) {
  return sculpt()
    .cylinder(color, 0.14, 0.46, { at: [0, 0.23, 0], sides: 8 })
    .cylinder(paint.cream, 0.143, 0.14, { at: [0, 0.22, 0], sides: 8 })
    .cylinder(color, 0.14, 0.16, { at: [0, 0.54, 0], top: 0.06, sides: 8 })
    .cylinder(color, 0.06, 0.12, { at: [0, 0.68, 0], sides: 8 })
    .cylinder(paint.cream, 0.072, 0.06, { at: [0, 0.77, 0], sides: 8 });
}

/** @param {Sculpture} shape */
const gleaming = (shape) => shape.mesh({ emissive: "#6b4300" });

function basket(shape = sculpt(), /** @type {Triple} */ [x, y, z] = [0, 0, 0], size = 1) {
  shape.box(paint.wood, [0.92 * size, 0.1 * size, 0.62 * size], { at: [x, y + 0.05 * size, z] });
  [paint.paleWood, paint.wood, paint.paleWood].forEach((color, band) => {
    const [width, depth] = [(0.98 + band * 0.04) * size, (0.68 + band * 0.04) * size];
    walls(shape, color, [width, 0.1 * size, depth], [x, y + (0.1 + band * 0.1) * size, z], 0.06 * size);
  });
  return shape;
}

function crate() {
  const shape = sculpt().box(paint.darkWood, [1.3, 0.15, 1], { at: [0, 0.075, 0] });
  for (const y of [0.14, 0.38]) walls(shape, paint.paleWood, [1.38, 0.17, 1.08], [0, y, 0]);
  for (const [x, z] of corners(1.3, 1)) shape.box(paint.wood, [0.1, 0.52, 0.1], { at: [x, 0.26, z] });
  return withSlots(shape, grid(5, 4, 0.235, [0, 0.15, 0]), 0.8);
}

function limeTree() {
  const shape = sculpt()
    .cylinder(paint.bark, 0.27, 1.6, { at: [0, 0.8, 0], top: 0.16, sides: 7 })
    .cylinder(paint.bark, 0.42, 0.2, { at: [0, 0.1, 0], top: 0.25, sides: 7 })
    .ball(paint.leaf, 1.05, { at: [0, 2.15, 0], stretch: [1, 0.85, 1] })
    .ball(paint.paleLeaf, 0.66, { at: [-0.78, 1.9, -0.1] })
    .ball(paint.paleLeaf, 0.62, { at: [0.8, 1.95, -0.15] })
    .ball(paint.paleLeaf, 0.6, { at: [0.05, 2.75, -0.35] });
  /** @type {Triple[]} */
  const branches = [
    [0, 2.15, 1.0],
    [-0.62, 1.85, 0.82],
    [0.65, 1.9, 0.8],
    [-0.45, 2.6, 0.6],
    [0.45, 2.62, 0.58],
    [-1.1, 2.2, 0.35],
  ];
  return withSlots(shape, branches, 1.3);
}

function press() {
  const shape = sculpt()
    .cylinder(paint.stone, 0.72, 0.16, { at: [0, 0.08, 0], sides: 12 })
    .cylinder(paint.wood, 0.6, 0.8, { at: [0, 0.55, 0], top: 0.68, sides: 12 })
    .cylinder(paint.iron, 0.635, 0.07, { at: [0, 0.35, 0], sides: 12 })
    .cylinder(paint.iron, 0.68, 0.07, { at: [0, 0.78, 0], sides: 12 })
    .cylinder("#6d4526", 0.6, 0.02, { at: [0, 0.95, 0], sides: 12 })
    .box(paint.coral, [1.62, 0.16, 0.2], { at: [0, 1.75, -0.1] })
    .cylinder(paint.copper, 0.07, 0.9, { at: [1.05, 0.9, 0], turn: [0, 0, QUARTER_TURN] });
  for (const x of [-0.73, 0.73]) shape.box(paint.coral, [0.14, 1.7, 0.18], { at: [x, 0.85, -0.1] });
  const screw = sculpt()
    .cylinder(paint.iron, 0.06, 1.1, { at: [0, -0.5, 0] })
    .add(paint.gold, new THREE.TorusGeometry(0.36, 0.05, 6, 12), { turn: [QUARTER_TURN, 0, 0] })
    .box(paint.gold, [0.72, 0.05, 0.06])
    .box(paint.gold, [0.06, 0.05, 0.72]);
  /** @type {Triple[]} */
  const heap = Array.from({ length: 12 }, (_, index) => {
    const [angle, radius, y] =
      index < 8 ? [(index * Math.PI) / 4, 0.42, 0.95] : [index * QUARTER_TURN + 0.4, 0.24, 1.12];
    return [Math.sin(angle) * radius, y, Math.cos(angle) * radius];
  });
  return withSlots(shape, heap, 1).add(node("screw", [0, 2, -0.1], screw.mesh()));
}

function spout() {
  const shape = sculpt()
    .box(paint.teal, [1.2, 0.14, 0.95], { at: [0.15, 0.07, 0.1] })
    .box(paint.cream, [1.06, 0.02, 0.81], { at: [0.15, 0.15, 0.1] })
    .ball(paint.copper, 0.12, { at: [-0.5, 0.9, 0] })
    .cylinder(paint.copper, 0.05, 0.25, { at: [-0.42, 0.78, 0], top: 0.08, turn: [0, 0, 0.6] });
  return withSlots(shape, grid(4, 3, 0.25, [0.15, 0.16, 0.1]), BOTTLE_ON_SHOW).add(node("mouth", [-0.4, 0.6, 0]));
}

function counter() {
  const shape = sculpt()
    .box(paint.cream, [2, 0.8, 0.76], { at: [0, 0.4, 0] })
    .box(paint.paleWood, [2.14, 0.09, 0.92], { at: [0, 0.85, 0] })
    .box(paint.teal, [0.5, 0.28, 0.42], { at: [0.62, 1.03, 0] })
    .box(paint.cream, [0.36, 0.14, 0.06], { at: [0.62, 1.25, -0.05], turn: [-0.4, 0, 0] });
  for (let stripe = -2; stripe <= 2; stripe++) {
    shape.add(paint.coral, new THREE.PlaneGeometry(0.22, 0.8), { at: [stripe * 0.445, 0.4, 0.39] });
  }
  const model = new THREE.Group().add(shape.mesh(), node("mouth", [0, 0.9, 0]));
  [-0.78, -0.5, -0.22].forEach((x, pile) => {
    const coins = sculpt().cylinder(paint.gold, 0.12, 1, { at: [0, 0.5, 0] });
    model.add(node(`coins-${pile}`, [x, 0.89, pile % 2 ? -0.12 : 0.14], gleaming(coins)));
    model.children.at(-1)?.scale.setY(0.01);
  });
  return model;
}

/**
 * The boat's outline from above, as a slab whose top is at y = 0.
 * @param {number} height
 * @param {number} size
 */
function hull(height, size) {
  const outline = new THREE.Shape().moveTo(-0.6, -1.5).lineTo(0.6, -1.5);
  outline.bezierCurveTo(0.85, -0.4, 0.85, 1, 0, 2.1).bezierCurveTo(-0.85, 1, -0.85, -0.4, -0.6, -1.5);
  const slab = new THREE.ExtrudeGeometry(outline, { depth: height, bevelEnabled: false, curveSegments: 6 });
  return slab.rotateX(-QUARTER_TURN).translate(0, -height, 0).scale(size, 1, size);
}

function boat() {
  const x = 0.25;
  const sail = new THREE.Shape().moveTo(0, 0).lineTo(1.35, 0.1).quadraticCurveTo(0.9, 1.2, 0, 2);
  const shape = sculpt()
    .add(paint.cream, hull(0.5, 0.94), { at: [x, -0.15, 0] })
    .add(paint.coral, hull(0.24, 1.02), { at: [x, 0.08, 0] })
    .add(paint.paleWood, hull(0.04, 0.86), { at: [x, 0.1, 0] })
    .cylinder(paint.darkWood, 0.055, 2.8, { at: [x, 1.5, -0.75], sides: 6 })
    .add(paint.cream, new THREE.ExtrudeGeometry(sail, { depth: 0.03, bevelEnabled: false, curveSegments: 4 }), {
      at: [x + 0.05, 0.7, -0.75],
      turn: [0, -0.25, 0],
    })
    .box(paint.coral, [0.4, 0.2, 0.02], { at: [x + 0.22, 2.82, -0.75] });
  return withSlots(shape, grid(3, 4, 0.3, [x, 0.1, 0.45]), 0.75);
}

function shop() {
  const shape = sculpt()
    .box(paint.wood, [2.1, 0.75, 1.1], { at: [0, 0.375, 0] })
    .box(paint.paleWood, [2.24, 0.08, 1.24], { at: [0, 0.79, 0] });
  for (const x of [-1.03, 1.03]) shape.box(paint.darkWood, [0.1, 2.3, 0.1], { at: [x, 1.15, -0.52] });
  for (let stripe = 0; stripe < 7; stripe++) {
    const [x, color] = [(stripe - 3) * 0.34, stripe % 2 ? paint.cream : paint.teal];
    shape.box(color, [0.34, 0.05, 0.9], { at: [x, 2.25, -0.3], turn: [0.3, 0, 0] });
    shape.cylinder(color, 0.17, 0.04, { at: [x, 2.1, 0.13], turn: [QUARTER_TURN, 0, 0] });
  }
  basket(shape, [-0.6, 0.83, 0.2], 0.65);
  return basket(shape, [0.42, 0.83, 0.15], 0.95);
}

function compost() {
  return sculpt()
    .cylinder(paint.darkWood, 0.5, 0.62, { at: [0, 0.31, 0], top: 0.58, sides: 9 })
    .cylinder(paint.iron, 0.57, 0.07, { at: [0, 0.42, 0], sides: 9 })
    .ball("#5b3d26", 0.5, { at: [0, 0.6, 0], stretch: [1, 0.4, 1] })
    .ball(paint.leaf, 0.13, { at: [-0.16, 0.78, 0.1], detail: 0 })
    .ball(paint.lime, 0.1, { at: [0.2, 0.76, -0.04], detail: 0 });
}

function flowerBed() {
  const shape = sculpt().box("#7a5236", [2.3, 0.1, 1.3], { at: [0, 0.05, 0] });
  walls(shape, paint.stone, [2.4, 0.14, 1.4], [0, 0.07, 0], 0.1);
  grid(5, 3, 0.41, [0, 0, 0]).forEach(([x, , z], index) => {
    const color = [paint.coral, paint.cream, "#f58fc1", paint.gold][index % 4];
    shape.ball(paint.paleLeaf, 0.17, { at: [x, 0.16, z], detail: 0, turn: [index, 0, 0] });
    shape.ball(color, 0.11, { at: [x, 0.36, z + 0.03], detail: 0, stretch: [1, 0.6, 1] });
  });
  return shape;
}

export const models = {
  lime: () => lime(paint.lime),
  "lime-golden": () => gleaming(lime(paint.gold)),
  "bottle-lime": () => bottle("#7fd62b"),
  "bottle-golden": () => gleaming(bottle(paint.gold)),
  "lime-tree": limeTree,
  "flower-bed": flowerBed,
  basket,
  compost,
  crate,
  press,
  spout,
  counter,
  boat,
  shop,
};
