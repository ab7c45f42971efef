// The view kit's parts, in a room that each test furnishes for itself.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch, startDaemon } from "../live/harness.mjs";
import { expectDrawn, expectOn, expectText, expectToast, openPage } from "./browser.mjs";
import { many, openShowroom, SMALL } from "./showroom.mjs";

function expectPlaces(page, id, places) {
  return expectOn(
    page,
    (holder) => window.placesOn(holder).map(({ at, yaw, scale }) => [...at, yaw, scale]),
    places,
    id,
  );
}

function drawCalls(page) {
  return page.evaluate(() => {
    window.view.draw();
    return window.view.renderer.info.render.calls;
  });
}

function guideParts() {
  const names = [];
  window.view.scene.getObjectByName("guide").traverseVisible(({ name, isMesh }) => isMesh && names.push(name));
  return names.sort();
}

async function checkStacks({ page, me, call, spawn, part }) {
  await part("twelve bottles draw as often as one, and eight full carriers as often as one", async () => {
    const bare = await drawCalls(page);
    await call("addCargo", me, many(1, "bottle"));
    await expectDrawn(page, me, { bottle: 1, crate: 1 });
    assert.equal(await drawCalls(page), bare + 2);
    await call("addCargo", me, many(11, "bottle"));
    await expectDrawn(page, me, { bottle: 12, crate: 1 });
    assert.equal(await drawCalls(page), bare + 2);
    for (let worker = 1; worker < 8; worker++) {
      await spawn(`worker-${worker}`, [worker - 4, 0, -2], { walker: { speed: 1 }, carrier: { capacity: 12 } });
      await call("addCargo", `worker-${worker}`, many(12, "bottle"));
      await expectDrawn(page, `worker-${worker}`, { bottle: 12, crate: 1 });
    }
    assert.equal(await drawCalls(page), bare + 2);
  });

  await part("a stack stands in front of a body, and at the origin of one with no model", async () => {
    await spawn("tall", [3, 0, 0], { model: { name: "robot" }, carrier: { capacity: 2 } });
    await spawn("unseen", [-3, 0, 0], { carrier: { capacity: 2 } });
    for (const id of ["tall", "unseen"]) await call("addCargo", id, many(2, "log"));
    await expectPlaces(page, "unseen", [
      [-3, 0, 0, 0, 1],
      [-3, 0.32, 0, 0, 1],
    ]);
    await call("addCarrier", "tall", {
      capacity: 2,
      placement: { position: [1, 0, 0.005], rotation: [0, 1, 0], scale: 2 },
    });
    await expectPlaces(page, "tall", [
      [4, 0.9, -0.22, 1, 2],
      [4, 1.54, -0.22, 1, 2],
    ]);
  });

  await part("a stack hangs from a glTF node in its axes, and from a rig's back in the body's", async () => {
    const carrier = (socket) => ({ capacity: 1, placement: { socket, position: [0, 0, 1] } });
    await spawn("wagon", [3, 0, 0], { model: { name: "cart" }, carrier: carrier("cart bed") });
    await spawn("porter", [-3, 0, 0], { model: { name: "robot" }, carrier: carrier("back") });
    await spawn("figure", [0, 0, -3], { walker: { speed: 1 }, carrier: carrier("back") });
    for (const id of ["wagon", "porter", "figure"]) await call("addCargo", id, many(1, "log"));
    await expectPlaces(page, "wagon", [[4, 0.5, 0.25, 1.57, 1]]);
    await expectPlaces(page, "porter", [[-3, 1.5, 1.25, 0, 1]]);
    await expectPlaces(page, "figure", [[0, 0.85, -1.81, 0, 1]]);
  });

  await part("a body without the socket carries in front, with one warning", async () => {
    await spawn("barrow", [3, 0, 0], {
      model: { name: "cart" },
      carrier: { capacity: 1, placement: { socket: "back" } },
    });
    await call("addCargo", "barrow", many(1, "log"));
    await expectOn(page, () => window.placesOn("barrow")[0]?.at[2], -1.1);
    await drawCalls(page);
    assert.deepEqual(page.complaints.splice(0), [
      'warning: A "barrow" has no socket "back", so its stack stands in front.',
    ]);
  });

  await part("a page's function picks a look from a good's data", async () => {
    await call("addCargo", me, [
      { cargo: "log", data: { heat: 400 } },
      { cargo: "log", data: { heat: 20 } },
    ]);
    await expectDrawn(page, me, { charred: 1, log: 1 });
  });
}

async function checkGuide({ page, me, call, spawn, part }) {
  const station = (settings) => ({ cargoStation: { direction: "to-store", radius: 1, ...settings } });
  const pathReach = () => {
    const { geometry, visible } = window.view.scene.getObjectByName("guide-path");
    const xs = geometry.attributes.position.array
      .slice(0, geometry.drawRange.count)
      .filter((_, index) => index % 3 === 0);
    return !visible ? "none" : Math.max(...xs.map(Math.abs)) > 2 ? "round" : "straight";
  };

  await part("the guide lights only the stations that would take a good, until she holds nothing", async () => {
    await spawn("bar", [0, 0, -6], station({ accepts: { tags: ["drink"] } }));
    await spawn("bin", [7, 0, 0], station({ store: "recovery" }));
    await spawn("mill", [3, 0, 3], station({ accepts: { cargo: ["log"] } }));
    await spawn("tap", [-3, 0, 3], station({ direction: "to-carrier" }));
    await spawn("staff", [3, 0, -3], station({ targets: { tags: ["worker"] } }));
    await spawn("shut", [-3, 0, -3], station({ enabled: false }));
    await spawn("full", [-4, 0, 0], station({ capacity: 1 }));
    await call("addCargo", "full", many(1, "bottle"));
    await call("addCargo", me, many(1, "bottle"));
    const destinations = () =>
      window.kit.findCargoDestinations(window.view.room, window.view.room.character).map(({ kind }) => kind);
    await expectOn(page, destinations, ["bar", "bin"]);
    await expectOn(page, guideParts, ["guide-fill", "guide-fill", "guide-outline", "guide-outline", "guide-path"]);
    await call("removeCargo", me);
    await expectOn(page, guideParts, []);
  });

  await part("the path goes round dear ground and walls, and is not drawn where there is no way", async () => {
    await spawn("depot", [0, 0, -8], station());
    await call("addCargo", me, many(1, "log"));
    await expectOn(page, pathReach, "straight");
    await spawn("bog", [0, 0, -3], { navCost: { size: [5, 2], cost: 20 } });
    await expectOn(page, pathReach, "round");
    await call("set", "bog", "navCost", { cost: 1.01 });
    await expectOn(page, pathReach, "straight");
    await spawn("wall", [0, 0, -3], { obstacle: { size: [5, 1] } });
    await expectOn(page, pathReach, "round");
    await spawn("keep", [0, 0, -8], { obstacle: { radius: 2 } });
    await expectOn(page, pathReach, "none");
  });
}

async function checkHud({ page, me, call, spawn, part }) {
  await part("counters follow the order of the kinds, with a kind's image or a rendered picture", async () => {
    await call("addCargo", me, [...many(2, "ore"), ...many(3, "log")]);
    const counters = () =>
      [...document.querySelector("rk-cargo-counters").shadowRoot.querySelectorAll(".counter")].map((counter) => {
        const picture = counter.querySelector("img");
        return [picture?.alt, picture?.getAttribute("src").split(";")[0], counter.textContent];
      });
    await expectOn(page, counters, [
      ["Log", "data:image/png", "3"],
      ["Iron ore", "ore.svg", "2"],
    ]);
    const opacities = await page.getByAltText("Log").evaluate((picture) => {
      const pen = new OffscreenCanvas(9, 9).getContext("2d", { willReadFrequently: true });
      pen.drawImage(picture, 0, 0, 9, 9);
      return [0, 4].map((at) => pen.getImageData(at, at, 1, 1).data[3] > 127);
    });
    assert.deepEqual(opacities, [false, true], "the model is in the middle of a clear picture");
  });

  await part("a refused cast says what was short, and a wind-up shows as the bar's band", async () => {
    await expectToast(page, () => page.getByRole("button", { name: "Nova" }).click(), "Not enough mana");
    await spawn("dummy", [0, 0, -4], { health: { current: 5, maximum: 5 } });
    await page.getByRole("button", { name: "Meteor" }).click();
    await expectText(page, "rk-hud > rk-resource-bar", "30 / 40");
    const bands = await page
      .getByRole("meter", { name: "Mana" })
      .evaluate(({ children: [fill, held] }) => [
        fill.style.width,
        held.style.width,
        getComputedStyle(fill).backgroundColor,
      ]);
    assert.deepEqual(bands, ["75%", "25%", "rgb(74, 163, 255)"]);
  });

  await part("a bar and the counters show another entity, and a bar takes a label and a colour", async () => {
    await spawn("mule", [3, 0, 0], { health: { current: 2, maximum: 8 }, carrier: { capacity: 7 } });
    await call("addCargo", "mule", many(7, "log"));
    await page.evaluate(() =>
      document.querySelector("rk-hud").insertAdjacentHTML(
        "beforeend",
        `<div id="mule" slot="center" entity="mule"><rk-cargo-counters></rk-cargo-counters>
         <rk-resource-bar resource="health" label="Vigour" color="#008000"></rk-resource-bar></div>`,
      ),
    );
    await page.locator("#mule").getByText("7", { exact: true }).waitFor();
    const bar = await page
      .getByRole("meter", { name: "Vigour" })
      .evaluate(({ children: [fill] }) => [fill.style.width, getComputedStyle(fill).backgroundColor]);
    assert.deepEqual(bar, ["25%", "rgb(0, 128, 0)"]);
    await page.locator("#mule").evaluate((element) => element.remove());
  });

  await part("the game's inputs get buttons and keys, and a lost focus lets go", async () => {
    const gestures = () => window.view.room.character.get("gestures");
    await page.getByRole("button", { name: "Wave" }).click();
    await page.keyboard.down("c");
    await expectOn(page, gestures, { waves: 1, crouching: true });
    await page.evaluate(() => window.dispatchEvent(new Event("blur")));
    await expectOn(page, gestures, { waves: 1, crouching: false });
  });
}

/** It stops the page's own frames, and draws each one by hand. */
async function checkFlights({ page, call, spawn, part }) {
  const frame = (seconds) =>
    page.evaluate((step) => {
      window.view.draw(step);
      return window.placesOn("runner").filter(({ model }) => model === "bottle");
    }, seconds);

  await part("a good flies for a quarter of a second to its own place and size on a carrier that moves", async () => {
    await spawn("shelf", [-4, 0, 0], { cargoStore: { capacity: 5 } });
    await spawn("runner", [2, 0, 0], { carrier: { capacity: 5 } });
    await call("addCargo", "shelf", many(2, "bottle"));
    await expectDrawn(page, "shelf", { bottle: 2 });
    await page.evaluate(() => window.view.renderer.setAnimationLoop(null));
    await call("moveCargo", { from: "shelf", to: "runner", count: 1 });
    await expectOn(page, () => window.view.room.find("runner").get("carrier").items.length, 1);

    const [start] = await frame(0);
    assert.deepEqual([start.flying, start.scale, Math.round(start.at[0])], [true, 1, -4]);
    const [midway] = await frame(0.125);
    assert.ok(midway.at[1] > 1 && midway.scale === 0.75, JSON.stringify(midway));
    await call("set", "runner", "transform", { z: 3 });
    await expectOn(page, () => window.view.room.find("runner").pose().z, 3);
    const [landing] = await frame(0.12499);
    const [landed, ...others] = await frame(0.001);
    assert.deepEqual([{ ...landing, flying: !landing.flying }, others], [landed, []]);
    assert.deepEqual([landed.flying, landed.scale, Math.round(landed.at[2])], [false, 0.5, 3]);

    // These two verbs move a good and tell no one, as a missed event would.
    await call("removeCargo", "shelf");
    await call("addCargo", "runner", many(1, "bottle"));
    await expectOn(page, () => window.view.room.find("runner").get("carrier").items.length, 2);
    assert.deepEqual(
      (await frame(0)).map(({ flying }) => flying),
      [false, false],
    );
    await expectDrawn(page, "shelf", {});
  });
}

test("the view kit draws a game from its game.json", async (t) => {
  const showroom = await openShowroom(t);
  await t.test("software rendering starts at low quality, with no shadows", () =>
    expectOn(showroom.page, () => [window.view.quality, window.view.sun.castShadow], ["low", false]),
  );
  for (const check of [checkStacks, checkGuide, checkHud, checkFlights]) await check(showroom);
});

/** Draws a frame, and answers which of red, green and blue it has purer than any shirt is. */
function primariesDrawn() {
  window.view.draw();
  const canvas = window.view.renderer.domElement;
  const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", { willReadFrequently: true });
  pen.drawImage(canvas, 0, 0);
  const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
  const seen = new Set();
  for (let at = 0; at < data.length; at += 4) {
    const pixel = data.subarray(at, at + 3);
    const channel = pixel.findIndex((level) => level > 200);
    if (pixel.every((level, index) => index === channel || level < 20)) seen.add(channel);
  }
  return ["red", "green", "blue"].filter((_, channel) => seen.has(channel));
}

test("the guide draws in the game's own colours and texture", async (t) => {
  const edit = (game) => {
    game.carrying.guide = {
      highlight: { fillColor: "red", fillOpacity: 1, pulseSeconds: 0, outlineOpacity: 0 },
      marker: { color: "lime", opacity: 1, width: 0.3 },
      path: { color: "white", opacity: 1, texture: "blue.svg" },
    };
  };
  const blue = `<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"><path d="M0 0h4v4H0z" fill="blue"/></svg>`;
  const { page, me, call, spawn } = await openShowroom(t, { edit, files: { "web/blue.svg": blue } });
  await spawn("depot", [5, 0, 0], { cargoStation: { direction: "to-store" } });
  await expectText(page, "rk-nameplates", "Depot");
  assert.deepEqual(await page.evaluate(primariesDrawn), []);
  await call("addCargo", me, many(1, "log"));
  await expectOn(page, primariesDrawn, ["red", "green", "blue"]);
});

/** Adds a kind whose model is not registered, and one too big for its container. */
function addMistakes(game) {
  game.carrying.kinds.push({ name: "ghost", model: "sheet" }, { name: "wagon", model: "cart", container: "crate" });
}

test("in development a missing model and a misfit are errors on the page", async (t) => {
  const edit = (game) => {
    addMistakes(game);
    game.carrying.stack = false;
    game.carrying.guide = { highlight: false, path: false };
  };
  const { page, me, call, spawn, part } = await openShowroom(t, { edit });
  await page.getByRole("alert").getByText('No model is named "sheet"').waitFor();
  const [missing, misfit, ...rest] = page.complaints.splice(0);
  assert.match(missing, /^uncaught: No model is named "sheet"/);
  assert.match(misfit, /^uncaught: "wagon" is 1.00 by 2.00 m, and the container "crate"/);
  assert.deepEqual(rest, []);

  await part("with the stack, the highlight and the path off, a carry adds the ring alone", async () => {
    await spawn("depot", [0, 0, -4], { cargoStation: { direction: "to-store" } });
    await expectText(page, "rk-nameplates", "Depot");
    const bare = await drawCalls(page);
    await call("addCargo", me, many(3, "log"));
    await page.getByAltText("Log").waitFor();
    assert.equal(await drawCalls(page), bare + 1);
    await expectDrawn(page, me, {});
  });
});

test("when deployed a missing model is a 0.2 m cube and one warning", async (t) => {
  const edit = (game) => {
    addMistakes(game);
    game.carrying.stack = { maxDrawn: 3, spacing: 0.1, columns: 2 };
    game.carrying.guide = false;
  };
  const { page, call, spawn } = await openShowroom(t, { edit, flags: [] });
  await spawn("medium", [2, 0, 0], { carrier: { capacity: 5 } });
  await call("addCargo", "medium", many(5, "ghost"));
  await expectPlaces(page, "medium", [
    [1.85, 0, 0, 0, 1],
    [2.15, 0, 0, 0, 1],
    [1.85, 0.3, 0, 0, 1],
  ]);
  assert.deepEqual(
    page.complaints.splice(0).map((line) => line.slice(0, 24)),
    ["warning: No model is nam", 'warning: "wagon" is 1.00'],
  );
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("the manual's first page plays a game that has only a name, with a player for each tab", async (t) => {
  const [, html] = /```html\n(.*?)```/s.exec(readFileSync(join(root, "docs/view.md"), "utf8"));
  const folder = scratch(t, { "game.json": { name: "tiny", room: { maxPlayers: 2 } }, "web/index.html": html });
  const daemon = await startDaemon(t, { games: [folder] });
  const url = `${daemon.url}/play/tiny/?room=nook`;
  const first = await openPage(t, url, SMALL);
  await expectText(first, "rk-hud > rk-resource-bar", "100 / 100");
  const [second, third] = [await first.context().newPage(), await first.context().newPage()];
  await second.goto(url);
  await expectText(second, "rk-hud > rk-resource-bar", "100 / 100");
  await third.goto(url);
  await expectText(third, "body", "This room is full.");
  assert.equal(await first.getByRole("alert").count(), 0);
});
