// The view kit's arithmetic, which needs no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  chooseLook,
  describeMisfit,
  describeRefusal,
  flightPoint,
  layOutStack,
  matchGoods,
  PaceMeter,
  readCargoDisplayName,
  readResourceLook,
} from "../../client/dist/view.js";

const size = (width, height, depth) => ({ width, height, depth });
const many = (count, good) => new Array(count).fill(good);
const round = (value) => Math.round(value * 1e6) / 1e6 + 0;
const points = (places) => places.map(({ x, y, z }) => [x, y, z].map(round));
const heights = (places) => places.map(({ y }) => round(y));

const log = { model: "log", size: size(0.4, 0.2, 0.3) };
const crate = {
  name: "crate",
  model: "crate",
  size: size(1, 0.5, 1),
  interior: { width: 0.9, depth: 0.6 },
};
const bottleIn = (settings) => ({
  model: "bottle",
  size: size(0.3, 0.4, 0.3),
  container: { ...crate, ...settings },
});

test("loose goods stand one on another, 0.02 m apart", () => {
  const layout = layOutStack(many(3, log));
  assert.deepEqual(heights(layout.goods), [0, 0.22, 0.44]);
  assert.equal(round(layout.size.height), 0.64);
  assert.deepEqual(heights(layOutStack(many(2, log), { spacing: 0.1 }).goods), [0, 0.3]);
});

test("an empty stack has no places and no size", () => {
  assert.deepEqual(layOutStack([]), { goods: [], containers: [], size: size(0, 0, 0) });
});

test("a stack draws its lowest twelve, and no container whose goods are all above them", () => {
  assert.equal(layOutStack(many(30, log)).goods.length, 12);
  assert.deepEqual(layOutStack([log, log, bottleIn()], { maxDrawn: 2 }).containers, []);
});

test("each good goes on the shortest column", () => {
  const tall = { model: "post", size: size(0.4, 1, 0.3) };
  assert.deepEqual(points(layOutStack([tall, log, log], { columns: 2, spacing: 0 }).goods), [
    [-0.2, 0, 0],
    [0.2, 0, 0],
    [0.2, 0.2, 0],
  ]);
});

test("the columns in use are centred, so a lone crate stays in the middle", () => {
  assert.deepEqual(points(layOutStack(many(4, bottleIn()), { columns: 3 }).containers), [[0, 0, 0]]);
  assert.deepEqual(
    layOutStack([log, log], { columns: 3 }).goods.map(({ x }) => round(x)),
    [-0.21, 0.21],
  );
});

test("a container fills row by row from behind, and then layer on layer", () => {
  assert.deepEqual(points(layOutStack(many(7, bottleIn({ capacity: 12, floor: 0.1 }))).goods), [
    [-0.3, 0.1, 0.15],
    [0, 0.1, 0.15],
    [0.3, 0.1, 0.15],
    [-0.3, 0.1, -0.15],
    [0, 0.1, -0.15],
    [0.3, 0.1, -0.15],
    [-0.3, 0.5, 0.15],
  ]);
});

test("a container holds one layer by default, and the next good opens another above it", () => {
  assert.equal(layOutStack(many(6, bottleIn())).containers.length, 1);
  const layout = layOutStack(many(7, bottleIn()));
  assert.deepEqual(heights(layout.containers), [0, 0.52]);
  assert.equal(round(layout.goods[6].y), 0.52);
});

test("a container stands on the goods that rise out of the one below", () => {
  assert.deepEqual(heights(layOutStack(many(8, bottleIn({ capacity: 7, floor: 0.1 }))).containers), [0, 0.92]);
});

test("scale sizes a container, its floor and its goods together", () => {
  const { goods, containers } = layOutStack([bottleIn({ floor: 0.2, scale: 0.5 })]);
  assert.deepEqual(points(goods), [[-0.15, 0.1, 0.075]]);
  assert.deepEqual([goods[0].scale, containers[0].scale], [0.5, 0.5]);
});

test("an interior is 85% of the footprint by default, and may lie off centre", () => {
  const slim = (width) => ({ ...bottleIn({ interior: undefined }), size: size(width, 0.1, 0.8) });
  assert.equal(layOutStack(many(2, slim(0.425))).containers.length, 1);
  assert.equal(layOutStack(many(2, slim(0.43))).containers.length, 2);
  const interior = { width: 0.3, depth: 0.3, center: [0.2, -0.1] };
  assert.deepEqual(points(layOutStack([bottleIn({ interior, scale: 2 })]).goods), [[0.4, 0, -0.2]]);
});

test("kinds share a container, in cells as wide as the widest of them", () => {
  const jar = { ...bottleIn(), model: "jar", size: size(0.45, 0.2, 0.3) };
  const layout = layOutStack([bottleIn(), jar]);
  assert.equal(layout.containers.length, 1);
  assert.deepEqual(points(layout.goods), [
    [-0.225, 0, 0.15],
    [0.225, 0, 0.15],
  ]);
  assert.equal(layOutStack([...many(4, bottleIn()), jar]).containers.length, 2);
});

test("a container stands where its first good arrived", () => {
  const fruit = bottleIn({ name: "basket", model: "basket" });
  const layout = layOutStack([fruit, bottleIn(), log, fruit]);
  assert.deepEqual(
    layout.containers.map(({ model }) => model),
    ["basket", "crate"],
  );
  assert.deepEqual(heights(layout.goods), [0, 0.52, 1.04, 0]);
});

test("a good too wide or too deep is named with its container, and still has a place", () => {
  assert.equal(describeMisfit("juice", { ...bottleIn(), size: size(0.9, 5, 0.6) }), undefined);
  for (const tooBig of [size(0.95, 0.1, 0.1), size(0.1, 0.1, 0.65)]) {
    const melon = { ...bottleIn(), size: tooBig };
    assert.match(describeMisfit("melon", melon), /"melon".*"crate"/);
    assert.ok(points(layOutStack([melon]).goods)[0].every(Number.isFinite));
  }
});

test("a flight starts and ends on its two places, and rises between them", () => {
  const from = { x: 0, y: 1, z: 0 };
  const to = { x: 2, y: 0, z: -2 };
  assert.deepEqual(points([flightPoint(from, to, 0), flightPoint(from, to, 1)]), points([from, to]));
  assert.ok(flightPoint(from, to, 0.5).y > 1);
});

test("among equal goods a stack loses its top, and a store its oldest", () => {
  assert.deepEqual(matchGoods([..."aaa"], [..."aa"], "top"), [0, 1]);
  assert.deepEqual(matchGoods([..."aaa"], [..."aa"], "oldest"), [1, 2]);
  assert.deepEqual(matchGoods([..."aa"], [..."aaa"], "oldest"), [0, 1, -1]);
  assert.deepEqual(matchGoods([..."aba"], [..."aac"], "top"), [0, 2, -1]);
  assert.deepEqual(matchGoods([..."abc"], [..."ac"], "oldest"), [0, 2]);
});

test("a good takes the first look that its data contains", () => {
  const looks = [
    { when: { golden: true, size: { width: 2, height: 1 } }, model: "giant" },
    { when: { golden: true }, model: "gold" },
  ];
  const look = (data) => chooseLook({ name: "lime", model: "lime", looks }, { cargo: "lime", data });
  assert.equal(look(undefined), "lime");
  assert.equal(look({ golden: 1 }), "lime");
  assert.equal(look({ golden: true, serial: 7 }), "gold");
  assert.equal(look({ size: { height: 1, width: 2 }, golden: true }), "giant");
});

test("names read as words unless the game gives its own", () => {
  const room = {
    game: {
      resources: [{ name: "mana", label: "MP" }, { name: "lanternCharges" }],
      carrying: { kinds: [{ name: "lime", displayName: "Key lime" }, { name: "lime-juice" }] },
    },
  };
  const short = (resource) => describeRefusal(room, { reason: "no-resource", resource });
  assert.equal(readCargoDisplayName(room, "lime"), "Key lime");
  assert.equal(readCargoDisplayName(room, "lime-juice"), "Lime juice");
  assert.equal(readResourceLook(room, "lanternCharges").label, "Lantern charges");
  assert.deepEqual([short("lanternCharges"), short("mana")], ["Not enough lantern charges", "Not enough MP"]);
});

test("a run of slow frames lowers the quality, and a hitch does not", () => {
  const isSlow = (frames) => {
    const meter = new PaceMeter();
    return frames.some((seconds) => meter.isSlowAfter(seconds));
  };
  assert.equal(isSlow(many(60, 1 / 15)), true);
  assert.equal(isSlow(many(200, 1 / 30)), false);
  assert.equal(isSlow([...many(5, 0.5), ...many(300, 1 / 60)]), false);
});
