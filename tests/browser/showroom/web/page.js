import * as kit from "../../roomkeep/view.js";

const { sculpt, THREE } = kit;

const models = {
  bottle: () => sculpt().cylinder("seagreen", 0.1, 0.5),
  crate: () => sculpt().box("peru", [1, 0.2, 0.8]),
  log: () => sculpt().box("sienna", [0.6, 0.2, 0.2], { at: [3, 3, 3] }),
  charred: () => sculpt().box("black", [0.6, 0.2, 0.2]),
  cart: "cart.gltf",
  robot: { url: "robot.gltf", yaw: Math.PI },
};
const looks = { log: (good) => (good.data?.heat > 100 ? "charred" : undefined) };
const view = await kit.play({ models, looks, controls: { keys: { crouch: "KeyC" } } });

/** A matrix as numbers that a test can compare: its place to the centimetre, its yaw and its scale. */
function describe(matrix) {
  const [position, turn, scale] = [new THREE.Vector3(), new THREE.Quaternion(), new THREE.Vector3()];
  matrix.decompose(position, turn, scale);
  const round = (value) => Math.round(value * 100) / 100 + 0;
  const { y: yaw } = new THREE.Euler().setFromQuaternion(turn, "YXZ");
  return { at: position.toArray().map(round), yaw: round(yaw), scale: round(scale.x) };
}

const placesOn = (id) => view.goodsOn(id).map(({ matrix, ...good }) => ({ ...good, ...describe(matrix) }));

Object.assign(window, { kit, view, placesOn });
