// Scenery that the room knows nothing of: the island round the walkable ground, and the sea.
import { sculpt, THREE } from "../../roomkeep/view.js";
import { paint } from "./palette.js";

/** @typedef {ReturnType<typeof sculpt>} Sculpture */

const SEA_LEVEL = -0.45;
const QUAY_X = 5.35;

/**
 * Lays on the ground what three.js builds upright.
 * @param {THREE.BufferGeometry} geometry
 */
const flat = (geometry) => geometry.rotateX(-Math.PI / 2);

/** The same numbers on every page, so that friends see one island. */
function seededRandom(seed = 7) {
  return (from = 0, to = 1) => {
    seed = (seed * 16807) % 2147483647;
    return from + (seed / 2147483647) * (to - from);
  };
}

/**
 * A slab with a wandering shore on three sides and the straight quay on the east.
 * @param {number} margin Metres beyond the lawn.
 * @param {number} east
 */
function shore(margin, east) {
  const points = Array.from({ length: 64 }, (_, step) => {
    const angle = (step / 64) * 2 * Math.PI;
    const squared = (/** @type {number} */ value) => Math.sign(value) * Math.abs(value) ** 0.4;
    const reach = margin + 0.25 * Math.sin(angle * 9) + 0.15 * Math.sin(angle * 14 + margin);
    const x = -1 + (8.6 + reach) * squared(Math.cos(angle));
    return new THREE.Vector2(Math.min(x, east), -7 + (13.6 + reach) * squared(Math.sin(angle)));
  });
  const slab = new THREE.ExtrudeGeometry(new THREE.Shape(points), { depth: 0.6, bevelEnabled: false });
  return flat(slab).translate(0, -0.6, 0);
}

/** @param {Sculpture} shape */
function addPaths(shape) {
  const clearings = [
    [0, 0.6, 1.9],
    [0, 8, 1.6],
    [2, 8, 1.5],
    [0, 16, 1.9],
    [-4, 4, 1.5],
    [3.4, 3.8, 1.1],
    [-5.2, 11.6, 1.8],
    [4, 16, 1.2],
  ];
  const trails = [
    [0, 1, -0.4, 8],
    [-0.4, 8, -1.2, 12],
    [-1.2, 12, 0, 16],
    [0, 16, 4, 16],
    [-4, 4, -0.2, 4.4],
    [-5, 12.2, -1.2, 12],
  ];
  for (const [x, z, radius] of clearings)
    shape.add(paint.path, flat(new THREE.CircleGeometry(radius, 20)), { at: [x, 0.02, z] });
  for (const [x, z, toX, toZ] of trails) {
    shape.add(paint.path, flat(new THREE.PlaneGeometry(1.4, Math.hypot(toX - x, toZ - z) + 0.5)), {
      at: [(x + toX) / 2, 0.02, (z + toZ) / 2],
      turn: [0, Math.atan2(toX - x, toZ - z), 0],
    });
  }
}

/** @param {Sculpture} shape */
function addQuay(shape) {
  for (let plank = 0; plank < 54; plank++) {
    const z = -6.3 + plank * 0.5;
    const width = z > 14 && z < 18 ? 2 : 0.9;
    shape.box(plank % 2 ? paint.wood : "#d39c5f", [width, 0.14, 0.47], { at: [QUAY_X + 0.1 - width / 2, -0.04, z] });
    if (plank % 5 === 0) shape.cylinder(paint.darkWood, 0.11, 1.1, { at: [QUAY_X + 0.1, -0.15, z], sides: 7 });
  }
}

/**
 * @param {Sculpture} shape
 * @param {number} x
 * @param {number} z
 * @param {number} lean
 */
function addPalm(shape, x, z, lean) {
  const bend = (/** @type {number} */ joint) => x + lean * joint * joint * 0.03;
  for (let joint = 0; joint < 6; joint++) {
    const at = /** @type {const} */ ([bend(joint), joint * 0.52, z]);
    shape.cylinder(joint % 2 ? paint.wood : paint.darkWood, 0.15, 0.56, {
      at,
      top: 0.19,
      sides: 6,
      turn: [0, 0, -lean * joint * 0.1],
    });
  }
  for (let frond = 0; frond < 7; frond++) {
    const angle = frond * 0.9 + x;
    shape.ball(frond % 2 ? paint.leaf : paint.paleLeaf, 0.85, {
      at: [bend(5.4) + Math.cos(angle) * 0.8, 2.8, z - Math.sin(angle) * 0.8],
      turn: [0, angle, -0.35],
      stretch: [1.2, 0.1, 0.36],
      detail: 0,
    });
  }
}

/**
 * Bushes mark the edge of the walkable ground.
 * @param {Sculpture} shape
 */
function addPlants(shape) {
  const random = seededRandom();
  const bush = (/** @type {number} */ x, /** @type {number} */ z) => {
    const rock = random() < 0.18;
    shape.ball(rock ? paint.stone : random() < 0.5 ? paint.paleLeaf : "#58b657", random(0.4, 0.65), {
      at: [x + random(-0.15, 0.15), 0.15, z + random(-0.15, 0.15)],
      turn: [0, random(0, 3), 0],
      stretch: [1, 0.8, 1],
      detail: rock ? 0 : 1,
    });
  };
  for (let z = -4.6; z < 19; z += 1.05) bush(-8.7, z);
  for (let x = -8; x < 4.4; x += 1.05) for (const z of [-5.7, 19.7]) bush(x, z);
  for (const [x, z, lean] of [
    [-9.8, -2, 1],
    [-10, 6.5, -1],
    [-9.7, 14, 1],
    [-6, -7, -1],
    [0.5, -7.2, 1],
    [-8.5, 20.4, -1],
  ]) {
    addPalm(shape, x, z, lean);
  }
  for (let tuft = 0; tuft < 150; tuft++) {
    const [x, z] = [random(-8, 4.2), random(-5, 19)];
    if (tuft < 26)
      shape.add(paint.darkGrass, flat(new THREE.CircleGeometry(random(0.4, 1), 9)), { at: [x * 0.9, 0.01, z] });
    else if ((Math.abs(x) < 2.4 && z > -1.5) || (x > 0 && z > 13.5) || Math.abs(z - 4) < 1.4 || Math.abs(z - 12) < 1.6)
      continue;
    else if (tuft % 4) shape.cylinder("#86cf5c", 0.08, 0.24, { at: [x, 0.1, z], top: 0, sides: 4 });
    else shape.ball(tuft % 8 ? paint.cream : paint.gold, 0.07, { at: [x, 0.08, z], detail: 0 });
  }
}

/** @param {number} seed */
function ripples(seed) {
  const random = seededRandom(seed);
  const shape = sculpt();
  for (let ripple = 0; ripple < 110; ripple++) {
    const streak = flat(new THREE.PlaneGeometry(random(0.5, 1.4), 0.09));
    shape.add("white", streak, { at: [random(-26, 26), SEA_LEVEL + 0.04, random(-22, 30)] });
  }
  return Object.assign(shape.mesh({ transparent: true }), { castShadow: false });
}

/** @param {import("../../roomkeep/view.js").View} view */
export function addIsland(view) {
  const growth = sculpt();
  addQuay(growth);
  addPlants(growth);
  const land = sculpt();
  addPaths(land);
  land.add(paint.grass, shore(0, QUAY_X - 0.3)).add(paint.sand, shore(1.7, QUAY_X - 0.1), { at: [0, -0.2, 0] });
  const surf = sculpt().add("white", shore(2, QUAY_X + 0.2), { at: [0, SEA_LEVEL + 0.05, 0] });
  const sea = sculpt()
    .add(paint.shallows, shore(3.6, QUAY_X + 1.1), { at: [0, SEA_LEVEL + 0.02, 0] })
    .add(paint.sea, flat(new THREE.PlaneGeometry(300, 300)), { at: [0, SEA_LEVEL, 0] });
  // Drawn from the top down, so that a slow phone shades each pixel once.
  const layers = [land, surf, sea].map((shape, depth) =>
    Object.assign(shape.mesh(), { castShadow: false, renderOrder: 1 + depth }),
  );
  const [, foam] = layers;
  const waves = [ripples(11), ripples(23)];
  view.scene.add(growth.mesh(), ...layers, ...waves);

  view.onFrame(({ time }) => {
    foam.scale.set(1 + 0.008 * Math.sin(time * 1.3), 1, 1 + 0.005 * Math.sin(time * 1.3));
    waves.forEach((wave, index) => {
      const phase = time * 0.8 + index * Math.PI;
      wave.position.x = Math.cos(phase) * -0.4;
      wave.material.opacity = 0.25 + 0.25 * Math.sin(phase);
    });
  });
}
