// What moves in the yard besides people and goods. All of it follows from the room's state.
import { THREE } from "../../roomkeep/view.js";

/** @typedef {import("../../roomkeep/view.js").View} View */

const { clamp, smoothstep } = THREE.MathUtils;
const VOYAGE_EAST_METRES = 11;
const VOYAGE_NORTH_METRES = 14;
const COINS_PER_PILE = 120;

/**
 * The boat sails one loop, so where it is depends only on how long it has been away.
 * @param {View} view
 * @param {number} time
 */
function sail(view, time) {
  const boat = view.bodyOf("boat");
  if (!boat) return;
  const voyage = boat.entity.get("voyage");
  const awaySeconds = voyage ? view.tick / view.room.tickRate - voyage.leftAtSeconds : 0;
  const angle = 2 * Math.PI * smoothstep(awaySeconds, 0, voyage?.seconds ?? 1);
  const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
  boat.model.position.set(VOYAGE_EAST_METRES * (1 - cos), 0.04 * Math.sin(time * 1.7), -VOYAGE_NORTH_METRES * sin);
  boat.model.rotation.set(
    0,
    Math.atan2(-VOYAGE_EAST_METRES * sin, VOYAGE_NORTH_METRES * cos),
    0.03 * Math.sin(time * 1.2),
  );
}

/**
 * @param {View} view
 * @param {number} seconds
 * @param {number} time
 */
function turnPress(view, seconds, time) {
  const screw = view.findSocket("press", "screw");
  const readyAtSeconds = view.room.find("press")?.get("press").readyAtSeconds;
  if (!screw || view.tick / view.room.tickRate > readyAtSeconds + 0.1) return;
  screw.rotation.y += seconds * 5;
  screw.position.y = 2.02 + 0.1 * Math.sin(time * 6);
}

/** @param {View} view */
function pileCoins(view) {
  const coins = view.room.find("counter")?.get("till").coins ?? 0;
  for (const pile of [0, 1, 2]) {
    const mesh = view.findSocket("counter", `coins-${pile}`);
    const share = clamp(coins / COINS_PER_PILE - pile, 0, 1);
    if (mesh) Object.assign(mesh, { visible: share > 0 }).scale.y = 0.04 + share * 0.45;
  }
}

/** @param {View} view */
export function addMotion(view) {
  view.onFrame(({ seconds, time }) => {
    sail(view, time);
    turnPress(view, seconds, time);
    pileCoins(view);
    for (const { entity, model } of view.bodies) {
      if (entity.kind === "tree") model.rotation.z = 0.015 * Math.sin(time * 1.1 + entity.pose().x);
    }
  });
}
