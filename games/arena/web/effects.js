// What blows and spells look like. None of it changes the game.
import { THREE } from "../../roomkeep/view.js";

/** @import { Entity } from "../../roomkeep/index.js" */
/** @import { Body, View } from "../../roomkeep/view.js" */

const RING = new THREE.RingGeometry(0.8, 1, 40).rotateX(-Math.PI / 2);
const DISC = new THREE.CircleGeometry(1, 40).rotateX(-Math.PI / 2);
const BALL = new THREE.IcosahedronGeometry(0.28, 1);
const WOUND_MS = 700;

/** @type {Record<string, { color: string, metres: number } | undefined>} */
const BURSTS = {
  mend: { color: "#7dffa8", metres: 5 },
  whirlwind: { color: "#ff9a4d", metres: 3.5 },
  slam: { color: "#ff4d3d", metres: 3 },
};

/**
 * Hangs words over an entity, until the element that it answers is removed.
 * @param {View} view
 * @param {Entity} entity
 * @param {string} className
 * @param {string} textContent
 */
export function hangOver(view, entity, className, textContent) {
  const label = document.createElement("rk-label");
  label.setAttribute("entity", entity.id);
  label.append(Object.assign(document.createElement("div"), { className, textContent }));
  view.hud.prepend(label);
  return label;
}

/**
 * Shows a shape for a moment. `pose` gets the share of that time that has passed.
 * @param {View} view
 * @param {{ geometry: typeof BALL | typeof RING | typeof DISC, color: string, seconds: number }} look
 * @param {(mesh: any, share: number) => void} pose
 */
function flash(view, { geometry, color, seconds }, pose) {
  const material = new THREE.MeshBasicMaterial({ color, transparent: true, depthWrite: false });
  const mesh = new THREE.Mesh(geometry, material);
  view.scene.add(mesh);
  let share = 0;
  const stop = view.onFrame((frame) => {
    pose(mesh, share);
    if (share >= 1) {
      stop();
      mesh.removeFromParent();
      material.dispose();
    }
    share = Math.min(1, share + frame.seconds / seconds);
  });
}

/**
 * @param {View} view
 * @param {Body} body
 * @param {{ color: string, metres: number }} look
 */
function burst(view, body, { color, metres }) {
  flash(view, { geometry: RING, color, seconds: 0.35 }, (mesh, share) => {
    mesh.position.copy(body.object.position).setY(0.3);
    mesh.scale.setScalar(metres * (0.3 + 0.7 * Math.sqrt(share)));
    mesh.material.opacity = 1 - share;
  });
}

/**
 * Turns a hero's sword through her wind-up. Her own `strike` is predicted, so it starts at her key.
 * @param {View} view
 * @param {Body} body
 */
function swing(view, body) {
  const hand = body.findSocket("right-hand");
  if (!hand) return;
  if (hand.children.length === 0) hand.add(view.copyModel("blade"));
  const windingUp = body.entity.get("strike")?.windingUp ?? false;
  if (hand.userData.windingUp && !windingUp) burst(view, body, { color: "#fff6dc", metres: 2.2 });
  hand.userData.windingUp = windingUp;
  hand.rotation.x += ((windingUp ? 1.9 : 0) - hand.rotation.x) * 0.5;
}

/** @param {View} view */
export function drawEffects(view) {
  const { room } = view;

  room.on("cast.started", ({ caster }) => {
    const [body, reach] = [view.bodyOf(caster), caster.get("beast")?.reach];
    const seconds = ((caster.get("casting")?.endTick ?? 0) - room.tick) / room.tickRate;
    if (!body || !reach || seconds <= 0) return;
    flash(view, { geometry: DISC, color: "#ff3b2e", seconds }, (mesh, share) => {
      mesh.position.copy(body.object.position).setY(0.06);
      mesh.scale.setScalar(reach);
      mesh.material.opacity = caster.alive ? 0.12 + 0.4 * share : 0;
    });
  });

  room.on("cast.released", ({ caster, ability, target }) => {
    const [from, look] = [view.bodyOf(caster), BURSTS[ability]];
    if (from && look) burst(view, from, look);
    if (!from || !target) return;
    flash(view, { geometry: BALL, color: "#ffb02e", seconds: 0.18 }, (mesh, share) => {
      mesh.position.lerpVectors(from.object.position, target.pose(), share).setY(0.9);
    });
  });

  room.on("arena.hit", (/** @type {{ victim: string, amount: number }} */ hit) => {
    const victim = room.find(hit.victim);
    const label =
      victim && hangOver(view, victim, victim.has("hero") ? "wound own" : "wound", String(Math.round(hit.amount)));
    setTimeout(() => label?.remove(), WOUND_MS);
  });

  view.onFrame(({ time }) => {
    for (const body of view.bodies) {
      if (body.entity.has("hero")) swing(view, body);
      if (!body.entity.has("beast")) continue;
      const running = Math.min(1, body.velocity.length());
      body.model.position.y = 0.12 * running * Math.abs(Math.sin(time * 9));
      body.model.rotation.x = body.entity.has("casting") ? 0.35 : 0.1 * running * Math.cos(time * 18);
    }
  });
}
