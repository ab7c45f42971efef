import * as kit from "../../roomkeep/view.js";
import art from "./art.js";

const { sculpt, THREE } = kit;

const models = {
  bottle: () => sculpt().cylinder("seagreen", 0.1, 0.5),
  crate: () => sculpt().box("peru", [1, 0.2, 0.8]),
  log: () => sculpt().box("sienna", [0.6, 0.2, 0.2], { at: [3, 3, 3] }),
  charred: () => sculpt().box("black", [0.6, 0.2, 0.2]),
  cart: "cart.gltf",
  robot: { url: "robot.gltf", yaw: Math.PI },
  ...art,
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

/**
 * Draws a frame `seconds` on, from a camera at `from` that looks at `at`. Returns the colours along
 * each of `lines`, which are two points in the world, with one `[r, g, b]` for each pixel.
 */
function photograph({ from, at, seconds = 0, lines }) {
  const { camera } = view;
  const stop = view.onFrame(() => {
    camera.position.set(...from);
    camera.lookAt(...at);
  });
  view.draw(seconds);
  stop();
  const canvas = view.renderer.domElement;
  const { width, height } = canvas;
  const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  pen.drawImage(canvas, 0, 0);
  const { data } = pen.getImageData(0, 0, width, height);
  return lines.map((line) => {
    const [start, end = start] = line
      .map((point) => new THREE.Vector3(...point).project(camera))
      .map(({ x, y }) => new THREE.Vector2(((1 + x) / 2) * width, ((1 - y) / 2) * height));
    const steps = Math.max(1, Math.round(start.distanceTo(end)));
    return Array.from({ length: steps }, (_, step) => {
      const { x, y } = start.clone().lerp(end, step / steps).floor();
      if (x < 0 || y < 0 || x >= width || y >= height) throw new Error(`${JSON.stringify(line)} leaves the picture`);
      return [...data.subarray((y * width + x) * 4).subarray(0, 3)];
    });
  });
}

Object.assign(window, { kit, view, placesOn, photograph });
