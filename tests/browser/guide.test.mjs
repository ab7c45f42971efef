// The guide's settings, judged by the pixels that they draw. The station is a black cube on a black floor.
import assert from "node:assert/strict";
import { test } from "node:test";
import { expectOn } from "./browser.mjs";
import { many, nameColour, openShowroom, TINY } from "./showroom.mjs";

const art = `import { THREE } from "../../roomkeep/view.js";
const material = new THREE.MeshBasicMaterial({ color: "black" });
const black = (...size) => () => new THREE.Mesh(new THREE.BoxGeometry(...size).translate(0, size[1] / 2, 0), material);
export default {
  floor: black(60, 0.01, 60),
  depot: black(2, 2, 2),
  screen: black(3, 1, 0.1),
  backdrop: black(60, 30, 0.1),
};`;

/** The path runs along x, from the character at 0 to the station's edge at 8. A screen hides its lower half. */
async function openGuide(t, guide) {
  const edit = (game) => (game.carrying.guide = { marker: false, ...guide });
  const { page, me, call, spawn } = await openShowroom(t, { edit, files: { "web/art.js": art }, device: TINY });
  await spawn("floor", [0, 0, 0], { model: { name: "floor" } });
  await spawn("backdrop", [0, 0, -9], { model: { name: "backdrop" } });
  await spawn("screen", [10, 0, 1.5], { model: { name: "screen" } });
  await spawn("depot", [10, 0, 0], { model: { name: "depot" }, cargoStation: { direction: "to-store", radius: 2 } });
  await call("addCargo", me, many(1, "log"));
  await expectOn(page, () => window.view.scene.getObjectByName("guide-path").visible, true);
  await page.evaluate(() => {
    window.view.renderer.setAnimationLoop(null);
    window.view.bodyOf(window.view.room.character).object.visible = false;
  });
  const photograph = (shot) => page.evaluate((each) => window.photograph(each), shot);
  return {
    /** How red the path is, from 0 to 1, at each pixel from `from` to `to` metres along it. */
    async path(from, to, seconds = 0) {
      const lines = [
        [
          [from, 0.05, 0],
          [to, 0.05, 0],
        ],
      ];
      const [pixels] = await photograph({ from: [4, 10, 0.01], at: [4, 0, 0], seconds, lines });
      return pixels.map(([red]) => red / 255);
    },
    /** The station from `distance` metres: its open face, its hidden face, and a row of pixels across it. */
    async station({ distance = 8, seconds = 0 } = {}) {
      const lines = [
        [[10, 1.5, 1]],
        [[10, 0.5, 1]],
        [
          [8, 1.5, 1],
          [12, 1.5, 1],
        ],
      ];
      const [[open], [hidden], row] = await photograph({ from: [10, 1, distance], at: [10, 1, 0], seconds, lines });
      return { open, hidden, row };
    },
  };
}

/** Each stretch of equal values, as `[value, length]`. */
function runsOf(values) {
  const runs = [];
  for (const value of values) {
    if (runs.at(-1)?.[0] === value) runs.at(-1)[1]++;
    else runs.push([value, 1]);
  }
  return runs;
}

function assertNear(actual, expected, within) {
  assert.ok(Math.abs(actual - expected) <= within, `${actual} is not within ${within} of ${expected}`);
}

/** The widths in pixels of the green lines on either side of a blue face. */
function outlineWidths(row) {
  const runs = runsOf(row.map(nameColour));
  assert.deepEqual(
    runs.map(([colour]) => colour),
    ["black", "green", "blue", "green", "black"],
  );
  return [runs[1][1], runs[3][1]];
}

const solidFill = { fillColor: "blue", fillOpacity: 1 };

test("a dashed path scrolls to an outlined station, which scenery hides", async (t) => {
  const { path, station } = await openGuide(t, {
    path: { color: "red", opacity: 1, pattern: "dashes", patternLength: 1, scrollSpeed: 0.5, fadeDistance: 0 },
    highlight: { ...solidFill, pulseSeconds: 0, outlineColor: "lime", outlineThickness: 8 },
  });

  await t.test("there is a dash in each patternLength, and it moves on at scrollSpeed", async () => {
    const dashes = async (seconds) => (await path(1, 7, seconds)).map((red) => red > 0.5);
    const before = await dashes(0);
    const metre = before.length / 6;
    const whole = runsOf(before).slice(1, -1);
    assert.ok(whole.length >= 10, JSON.stringify(whole));
    for (const [lit, pixels] of whole) assertNear(pixels / metre, lit ? 0.6 : 0.4, 0.06);
    const firstEdge = (lit, from) => lit.findIndex((on, at) => at > from && on && !lit[at - 1]);
    const edge = firstEdge(before, 0);
    assertNear((firstEdge(await dashes(0.5), edge) - edge) / metre, 0.25, 0.06);
  });

  await t.test("the outline lies round the station, and is as thick from afar", async () => {
    const near = outlineWidths((await station({ distance: 6 })).row);
    const far = outlineWidths((await station({ distance: 14 })).row);
    for (const pixels of [...near, ...far]) assertNear(pixels, 7, 2);
  });

  await t.test("with no pulse the fill is steady, and scenery covers it", async () => {
    for (const seconds of [0, 0.3, 0.3]) {
      const { open, hidden } = await station({ seconds });
      assert.deepEqual([open, hidden].map(nameColour), ["blue", "black"]);
    }
  });
});

test("a solid path fades at its ends, and a pulsing fill shows through scenery", async (t) => {
  const { path, station } = await openGuide(t, {
    path: { color: "red", opacity: 1, pattern: "solid", fadeDistance: 2 },
    highlight: { ...solidFill, pulseSeconds: 2, throughScenery: true, outlineColor: "lime", outlineThickness: 0 },
  });

  await t.test("the path is whole in its middle, and fades over fadeDistance", async () => {
    const reds = await path(0, 8);
    const at = (metres) => reds[Math.floor((metres / 8) * reds.length)];
    for (const [metres, red] of [
      [0.1, 0],
      [1, 0.5],
      [7, 0.5],
      [7.9, 0],
    ])
      assertNear(at(metres), red, 0.1);
    assert.ok((await path(2.2, 5.8)).every((red) => red > 0.98));
  });

  await t.test("the fill swings between 30% and all of its opacity, once in pulseSeconds", async () => {
    const blues = [];
    for (let step = 0; step <= 16; step++) blues.push((await station({ seconds: 2 / 16 })).open[2] / 255);
    assertNear(Math.min(...blues), 0.3, 0.03);
    assertNear(Math.max(...blues), 1, 0.03);
    assertNear(blues[16], blues[0], 0.01);
    for (let step = 0; step < 8; step++) assertNear(blues[step] + blues[step + 8], 1.3, 0.02);
  });

  await t.test("the hidden part is lit as the open part is, and there is no outline", async () => {
    const { open, hidden, row } = await station();
    assert.ok(open[2] > 60);
    assert.deepEqual(hidden, open);
    assert.ok(row.every(([, green]) => green === 0));
  });
});
