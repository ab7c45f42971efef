// Prediction and interpolation over a phone's network, with the real room and the real module.
import assert from "node:assert/strict";
import test from "node:test";
import { eventually, scratch } from "../live/harness.mjs";
import { seeded } from "./clock.mjs";
import { startRig } from "./rig.mjs";

const PHONE = { rttMs: 150, jitterMs: 30 };
const FRAME_MS = 1000 / 60;
const STILL = { x: 0, y: 0 };

async function playing(t, seed) {
  const rig = startRig(t, "tests/client/yard", seed);
  const ann = await rig.join("ann", { ...PHONE, predict: true });
  await rig.clock.pass(1000);
  return { rig, clock: rig.clock, ann };
}

/** Once all is at rest, the page's guess is the room's own state, to the bit. */
async function assertAgrees(clock, ann) {
  ann.hold("move", STILL);
  await clock.pass(12_000);
  const { tick: _, ...traits } = await ann.ask("read");
  for (const name of ["transform", "stamina", "focus", "strike"]) {
    assert.deepEqual(ann.character.get(name), traits[name], name);
  }
}

test("input shows on the next frame, long before the room hears of it", async (t) => {
  const { clock, ann } = await playing(t);
  for (const phaseMs of [0, 5, 11, 16]) {
    await clock.pass(3000 + phaseMs);
    const before = ann.character.pose().x;
    ann.hold("move", { x: 0.2, y: 0 });
    ann.press("strike");
    await clock.pass(FRAME_MS + 0.1);
    assert.ok(ann.character.pose().x > before);
    assert.ok(ann.character.get("stamina").current < 100);
    assert.equal(ann.character.get("focus").reserved, 15);
    ann.hold("move", STILL);
  }
});

for (const seed of [1, 2]) {
  test(`a minute of walking, sliding and striking needs no correction (seed ${seed})`, async (t) => {
    const { clock, ann } = await playing(t, seed);
    const random = seeded(seed * 7919);
    let slid = 0;
    for (const endMs = clock.now() + 60_000; clock.now() < endMs;) {
      // She aims across the middle of the yard, where the obstacles are.
      const { x, z } = ann.character.get("transform");
      const angle = Math.atan2(z, -x) + (random() - 0.5) * 3;
      const resting = random() < 0.3;
      ann.hold("move", resting ? STILL : { x: Math.cos(angle), y: Math.sin(angle) });
      ann.hold("guard", random() < 0.3);
      if (random() < 0.5) ann.press("strike");
      await clock.pass(200 + random() * 900);
      const to = ann.character.get("transform");
      const aside = (to.x - x) * Math.sin(angle) + (to.z - z) * Math.cos(angle);
      if (!resting && Math.abs(aside) > 0.3) slid++;
    }
    assert.ok(slid >= 5, `she slid ${slid} times`);
    assert.ok(ann.character.get("strike").landed >= 15);
    await assertAgrees(clock, ann);
    assert.equal(ann.stats.corrections, 0);
    assert.ok(Math.abs(ann.stats.rttMs - 150) < 30, `${ann.stats.rttMs} ms`);
  });
}

test("a correction in mid-walk restores every hold, and later guesses are right", async (t) => {
  const { clock, ann } = await playing(t);
  ann.hold("move", { x: -0.3, y: -1 });
  ann.hold("guard", true);
  await clock.pass(400);
  ann.press("strike");
  await clock.pass(50);
  await ann.ask("tax");
  assert.equal(ann.stats.corrections, 1);
  assert.deepEqual(ann.character.get("reservations"), {
    guard: { focus: 10 },
    strike: { focus: 15 },
  });
  assert.equal(ann.character.get("focus").reserved, 25);
  assert.ok(ann.character.get("focus").current < 60);
  await clock.pass(1000);
  ann.press("strike");
  ann.hold("guard", false);
  await assertAgrees(clock, ann);
  assert.deepEqual([ann.stats.corrections, ann.character.get("strike").landed], [1, 2]);
});

test("a strike that the room could not pay for is taken back", async (t) => {
  const { clock, ann } = await playing(t);
  const taxes = Promise.all(Array.from({ length: 5 }, () => ann.send("tax")));
  ann.press("strike");
  await clock.pass(2 * FRAME_MS);
  assert.equal(ann.character.get("focus").reserved, 15);
  await clock.settle(taxes);
  await clock.pass(200);
  assert.equal(ann.character.get("focus").reserved, 0);
  await assertAgrees(clock, ann);
  assert.equal(ann.character.get("strike").landed, 0);
});

test("a late press stays on the page until the room applies it, and lands once", async (t) => {
  const { clock, ann } = await playing(t);
  ann.link.upExtraMs = 200;
  ann.press("strike");
  await clock.pass(2 * FRAME_MS);
  ann.link.upExtraMs = 0;
  for (let ms = 0; ms < 450; ms += 10, await clock.pass(10)) {
    assert.equal(ann.character.get("focus").reserved, 15, `after ${ms} ms`);
  }
  await assertAgrees(clock, ann);
  assert.equal(ann.character.get("strike").landed, 1);
});

test("a changed maximum alone is no correction", async (t) => {
  const { ann } = await playing(t);
  await ann.ask("tax");
  const corrections = ann.stats.corrections;
  await ann.ask("robe");
  await ann.ask("read");
  assert.deepEqual([ann.character.get("focus").maximum, ann.stats.corrections], [120, corrections]);
});

test("a timed modifier corrects her as it comes, and is then predicted", async (t) => {
  const { clock, ann } = await playing(t);
  ann.hold("move", { x: -1, y: 0.1 });
  await ann.ask("tax");
  await ann.ask("haste");
  const corrections = ann.stats.corrections;
  await clock.pass(3000);
  await assertAgrees(clock, ann);
  assert.equal(ann.stats.corrections, corrections);
});

test("health and goods move only on the room's word", async (t) => {
  const { clock, ann } = await playing(t);
  await ann.ask("hurt");
  await ann.ask("place", { x: 47, z: 0 });
  ann.link.unread = [];
  const health = ann.character.get("health");
  ann.hold("move", { x: 1, y: 0 });
  await clock.pass(600);
  assert.ok(ann.character.get("transform").x > 49);
  assert.deepEqual([ann.character.get("health"), ann.character.get("carrier").items], [health, []]);
  for (const deliver of ann.link.unread.splice(0)) deliver();
  assert.ok(ann.character.get("health").current > health.current);
  assert.ok(ann.character.get("carrier").items.length > 0);
});

test("a small correction is drawn as a glide, and a teleport as a jump", async (t) => {
  const { clock, ann } = await playing(t);
  await ann.ask("place", { x: 1, z: 0 });
  assert.equal(ann.character.get("transform").x, 1);
  assert.ok(ann.character.pose().x < 0.1);
  await clock.pass(100);
  assert.ok(ann.character.pose().x > 0.5 && ann.character.pose().x < 0.8);
  await ann.ask("place", { x: -30, z: 0 });
  assert.equal(ann.character.pose().x, -30);
});

test("a wall that comes in play is slid along and walked round", async (t) => {
  const { clock, ann } = await playing(t);
  await ann.ask("place", { x: 20, z: 0 });
  assert.deepEqual(ann.findPath([20, 0], [20, -6]), [[20, -6]]);
  await ann.ask("wall", { x: 20.004, z: -3.003 });
  assert.ok(ann.findPath({ x: 20, z: 0 }, [20, 0, -6]).some(([x]) => Math.abs(x - 20) > 2));
  const corrections = ann.stats.corrections;
  ann.hold("move", { x: 0.3, y: 1 });
  await clock.pass(1000);
  assert.ok(ann.character.get("transform").z > -2.2);
  await assertAgrees(clock, ann);
  assert.equal(ann.stats.corrections, corrections);
});

test("the lead follows a link that grows slower", async (t) => {
  const { clock, ann } = await playing(t);
  const zigzag = async (count) => {
    for (let turn = 0; turn < count; turn++, await clock.pass(130)) {
      ann.hold("move", { x: turn % 2 ? 1 : -1, y: 0 });
    }
  };
  ann.link.rttMs = 600;
  await zigzag(30);
  const corrections = ann.stats.corrections;
  assert.ok(corrections > 0);
  await zigzag(60);
  assert.equal(ann.stats.corrections, corrections);
});

/** Holds back all that she sends and is sent, and then delivers it in order, as TCP does. */
async function stall(clock, { link }, ms, eachFrame = () => {}) {
  link.unread = [];
  for (const endMs = clock.now() + ms; clock.now() < endMs; await clock.pass(FRAME_MS)) {
    link.upExtraMs = endMs - clock.now();
    eachFrame();
  }
  const { unread } = link;
  Object.assign(link, { upExtraMs: 0, unread: undefined });
  for (const deliver of unread) deliver();
}

/** From her turning round until a page with no delay sees it. */
async function turningMs(clock, ann, ben, eachFrame = () => {}) {
  const heading = () => Math.sign(ben.find(ann.character.id).get("velocity").x);
  const [fromMs, wanted] = [clock.now(), heading() > 0 ? -1 : 1];
  ann.hold("move", { x: wanted / 10, y: 0 });
  for (; heading() !== wanted && clock.now() < fromMs + 5000; await clock.pass(FRAME_MS)) eachFrame();
  return clock.now() - fromMs;
}

test("two stalls in a tunnel leave no lag behind them", async (t) => {
  const { rig, clock, ann } = await playing(t);
  const ben = await rig.join("ben");
  ann.hold("move", { x: -0.1, y: 0 });
  for (let round = 0; round < 2; round++) {
    await clock.pass(3000);
    await stall(clock, ann, 1500);
  }
  await clock.pass(2500);
  const { corrections } = ann.stats;
  for (let turn = 0; turn < 5; turn++) {
    const ms = await turningMs(clock, ann, ben);
    assert.ok(ms < 300, `${ms} ms`);
  }
  assert.equal(ann.stats.corrections, corrections);
});

for (const stallMs of [700, 4500]) {
  test(`a press in every tick, after a stall of ${stallMs} ms, holds up no move and catches up`, async (t) => {
    const { rig, clock, ann } = await playing(t);
    const ben = await rig.join("ben");
    const fire = () => ann.press("strike");
    await stall(clock, ann, stallMs, () => (fire(), ann.hold("move", { x: Math.cos(clock.now()) / 10, y: 0 })));
    for (let frame = 0; frame < 20; frame++, await clock.pass(FRAME_MS)) fire();
    const ms = await turningMs(clock, ann, ben, fire);
    assert.ok(ms < 400, `${ms} ms`);

    // A cast waits behind every press before it, so its refusal shows how far back they reach.
    for (let frame = 0; frame < 120; frame++, await clock.pass(FRAME_MS)) fire();
    let refused = false;
    ann.on("cast.refused", () => (refused = true));
    ann.cast("nothing");
    for (let frame = 0; frame < 24; frame++, await clock.pass(FRAME_MS)) fire();
    assert.equal(refused, true);
  });
}

test("a spike that keeps coming is learnt", async (t) => {
  const { clock, ann } = await playing(t);
  const steer = async (seconds) => {
    for (let step = 0; step < seconds * 40; step++, await clock.pass(25)) {
      ann.link.upExtraMs = Math.max(0, 400 - (clock.now() % 2000));
      if (step % 7 === 0) ann.hold("move", { x: step % 2 ? 0.3 : -0.3, y: 0 });
    }
  };
  await steer(10);
  const { corrections } = ann.stats;
  assert.ok(corrections > 0);
  await steer(20);
  assert.equal(ann.stats.corrections, corrections);
});

test("a link that is slower than its first guess is learnt within a second", async (t) => {
  const rig = startRig(t, "tests/client/yard");
  const ann = await rig.join("ann", { rttMs: 500, predict: true });
  await rig.clock.pass(700);
  ann.hold("move", { x: -1, y: 0 });
  await rig.clock.pass(300);
  await assertAgrees(rig.clock, ann);
  assert.equal(ann.stats.corrections, 0);
});

test("with no word from the room, she is guessed three seconds on and no more", async (t) => {
  const { clock, ann } = await playing(t);
  ann.hold("move", { x: -1, y: 0 });
  ann.link.unread = [];
  await clock.pass(3500);
  const { x } = ann.character.get("transform");
  await clock.pass(500);
  assert.ok(x < -5 && x >= -15 && ann.character.get("transform").x === x, `${x} m`);
});

/** She walks ahead for two seconds in a small game, once its command `prepare` has run. */
async function walkIn(t, game, files) {
  const folder = scratch(t, { "game.json": { name: "g", commands: { prepare: {} }, ...game }, ...files });
  const rig = startRig(t, folder);
  const ann = await rig.join("ann", { ...PHONE, predict: true });
  await ann.ask("prepare");
  await rig.clock.pass(1000);
  const { corrections } = ann.stats;
  ann.hold("move", { x: 0, y: 1 });
  await rig.clock.pass(2000);
  assert.equal(ann.stats.corrections, corrections);
  return ann;
}

for (const [whose, stops, preparation] of [
  ["in her scope", true, `world:set("wall", "scope", { players = { "ann" } })`],
  ["in another's scope", false, `world:set("wall", "scope", { players = { "ben" } })`],
  ["of her match", true, `world:set("wall", "match", { name = "a" })`],
  ["of another match", false, `world:set("wall", "match", { name = "b" })`],
]) {
  test(`a wall ${whose} ${stops ? "stops" : "passes"} her, on the page as in the room`, async (t) => {
    const wall = { id: "wall", kind: "wall", at: [0, 0, -3], components: { obstacle: { size: [9, 1] } } };
    const rules = `game.command("prepare", function(world, character)
      world:set(character, "match", { name = "a" })
      ${preparation}
    end)`;
    const ann = await walkIn(t, { spawns: [wall] }, { "rules.lua": rules });
    assert.equal(ann.character.get("transform").z > -3, stops);
    assert.equal(ann.findPath([0, 0], [0, -6]).length > 1, stops);
  });
}

test("predicted systems run in the room's order, where one that pages lack has shaped it", async (t) => {
  const game = { traits: { sum: { fields: { n: 0 }, predicted: true } }, character: { components: { sum: {} } } };
  const system = (name, place, formula) => `game.predictedSystem({ name = "${name}", ${place} = { "between" },
    run = function(world, character)
      local n = character:get("sum").n
      world:set(character, "sum", { n = ${formula} })
    end })\n`;
  const ann = await walkIn(t, game, {
    "predicted.lua": system("double", "after", "n % 1000 * 2") + system("add", "before", "n + 1"),
    "rules.lua": `game.system({ name = "between", run = function() end })
      game.command("prepare", function() end)`,
  });
  assert.equal(ann.character.get("sum").n % 2, 0);
});

test("a page that froze in mid-walk knows that the room let go meanwhile", async (t) => {
  const { clock, ann } = await playing(t);
  for (const [turn, frozenMs] of [250, 700, 900].entries()) {
    ann.hold("move", { x: turn % 2 ? 0.2 : -0.2, y: 0 });
    await clock.pass(620);
    ann.link.frozenUntilMs = clock.now() + frozenMs;
    await clock.pass(frozenMs + 500);
  }
  await assertAgrees(clock, ann);
  assert.equal(ann.stats.corrections, 0);
});

test("prediction goes on after a lost connection, with what she still holds", async (t) => {
  const { clock, ann } = await playing(t);
  ann.hold("move", { x: -1, y: 0.2 });
  ann.link.cut();
  await clock.pass(1000);
  await eventually("the module loading again", () => ann.predicting);
  await clock.pass(1000);
  const { corrections } = ann.stats;
  const { x } = ann.character.get("transform");
  await clock.pass(1000);
  assert.ok(ann.character.get("transform").x < x - 4);
  await assertAgrees(clock, ann);
  assert.equal(ann.stats.corrections, corrections);
});

test("without the module she plays on the room's word", async (t) => {
  const rig = startRig(t, "tests/client/yard");
  const ann = await rig.join("ann", { ...PHONE, predict: () => new Promise(() => {}) });
  ann.hold("move", { x: -1, y: 0 });
  await rig.clock.pass(100);
  assert.equal(ann.character.get("transform").x, 0);
  await rig.clock.pass(900);
  assert.ok(ann.character.pose().x < -1);
  assert.deepEqual([ann.predicting, ann.findPath([0, 0], [1, 1])], [false, null]);
});

/** How another page draws her steady walk: the slowest and fastest frame, and how far behind. */
async function watchWalk(t, jitterMs) {
  const rig = startRig(t, "tests/client/yard");
  const [ann, ben] = [await rig.join("ann"), await rig.join("ben", { rttMs: 300, jitterMs })];
  ann.hold("move", { x: -1, y: 0 });
  await rig.clock.pass(6000);
  const seen = ben.find(ann.character.id);
  const [speeds, gaps] = [[], []];
  for (let frame = 0; frame < 300; frame++) {
    const { x } = seen.pose();
    await rig.clock.pass(FRAME_MS);
    speeds.push((x - seen.pose().x) * 60);
    gaps.push(seen.pose().x - ann.character.get("transform").x);
  }
  const behindMs = (gaps.reduce((sum, gap) => sum + gap) / gaps.length / 5) * 1000;
  return { slowest: Math.min(...speeds), fastest: Math.max(...speeds), behindMs };
}

test("others move evenly, behind by a buffer that follows the jitter", async (t) => {
  const [calm, rough] = [await watchWalk(t, 0), await watchWalk(t, 120)];
  for (const { slowest, fastest } of [calm, rough]) {
    assert.ok(slowest > 4 && fastest < 5.5, `${slowest} to ${fastest} m/s`);
  }
  assert.ok(calm.behindMs < 200, `${calm.behindMs} ms`);
  assert.ok(rough.behindMs > calm.behindMs + 40, `${rough.behindMs} ms`);
});

test("a walk into the edge of a scene's ground needs no correction", async (t) => {
  const rig = startRig(t, "games/juice-yard");
  const ann = await rig.join("ann", { ...PHONE, predict: true });
  await rig.clock.pass(1000);
  ann.hold("move", { x: -1, y: -0.2 });
  await rig.clock.pass(4000);
  const { center, size } = ann.game.scenes[ann.world.get("scene").name].bounds;
  assert.ok(Math.abs(ann.character.get("transform").x - (center[0] - size[0] / 2)) < 0.5);
  assert.equal(ann.stats.corrections, 0);
});
