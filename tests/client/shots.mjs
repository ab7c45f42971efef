// One player shoots at another, who strafes, by where her own page draws him.
import { seeded } from "./clock.mjs";

const RANGE_METRES = 10;
const BOLT_METRES_PER_SECOND = 30;
const WALK_METRES_PER_SECOND = 5;
const TURN_METRES = 6;

/**
 * Returns how many of the shots hit. `by` is "press" or "command" for a ray, or "bolt" for a
 * projectile, which is aimed ahead of him. Each is aimed `wideMetres` to one side of his middle.
 */
export async function countHits(rig, link, { by, shots, wideMetres = 0, seed = 1 }) {
  const { clock } = rig;
  const random = seeded(seed);
  const ann = await rig.join("ann", { ...link, predict: true });
  const ben = await rig.join("ben", { rttMs: 20 });
  await ann.ask("place", { x: 20, z: 0 });
  await ben.ask("place", { x: 20, z: -RANGE_METRES });
  let hits = 0;
  ann.on("shot", ({ hit }) => (hits += hit));
  ann.on("projectile.hit", ({ entity }) => (hits += entity?.id === ben.character.id));

  let heading = 1;
  const strafe = async (ms) => {
    for (const endMs = clock.now() + ms; clock.now() < endMs; ) {
      if (heading * (ben.character.get("transform").x - 20) > TURN_METRES) heading = -heading;
      ben.hold("move", { x: heading, y: 0 });
      await clock.pass(Math.min(50, endMs - clock.now() + 0.01));
    }
  };
  await strafe(3000);
  const drawn = ann.find(ben.character.id);
  for (let shot = 0; shot < shots; ) {
    await strafe(150 + 200 * random());
    const before = drawn.pose().x;
    await strafe(10);
    const { x } = drawn.pose();
    let across = x - 20;
    if (by === "bolt") {
      // No one can aim ahead of a turn that is yet to come.
      if (Math.abs(across) > TURN_METRES - 3) continue;
      const speed = Math.sign(x - before) * WALK_METRES_PER_SECOND;
      for (let pass = 0; pass < 4; pass++) {
        across = x - 20 + (speed * Math.hypot(across, RANGE_METRES)) / BOLT_METRES_PER_SECOND;
      }
    }
    const side = shot++ % 2 ? 1 : -1;
    const angle = Math.atan2(across, RANGE_METRES) + side * Math.asin(wideMetres / Math.hypot(across, RANGE_METRES));
    const aim = { x: Math.sin(angle), y: Math.cos(angle) };
    if (by === "command") {
      void ann.send("shoot", aim);
    } else {
      ann.hold("aim", aim);
      ann.press(by === "bolt" ? "throw" : "shoot");
    }
  }
  await strafe(1500);
  return hits;
}
