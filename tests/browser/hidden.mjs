// The juice yard in a tab that is hidden in mid-walk. `make test` hides it for seconds, and the soak for minutes.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { eventually, joinRoom, root, startDaemon } from "../live/harness.mjs";
import { expectOn, ready } from "./browser.mjs";
import { openTab, whyNoTabs } from "./tabs.mjs";

/** Notes what her page goes through. A timer that asks for 10 ms shows how long Chromium makes timers wait. */
function keepNotes() {
  const notes = (window.notes = { statuses: [], longestWaitMs: 0, frozen: false });
  window.view.room.on("status", (status) => notes.statuses.push(status));
  document.addEventListener("freeze", () => (notes.frozen = true));
  const wake = (setMs) => {
    notes.longestWaitMs = Math.max(notes.longestWaitMs, performance.now() - setMs);
    setTimeout(wake, 10, performance.now());
  };
  wake(performance.now());
}

const placeOnPage = () => {
  const { x, z } = window.view.room.character.get("transform");
  return [x, z].map((metres) => Math.floor(metres * 100 + 0.5) / 100);
};

/** She has picked the tree, and a friend watches her. */
export async function carryInTab(t) {
  const daemon = await startDaemon(t, { games: [join(root, "games/juice-yard")] });
  const tab = await openTab(t, `${daemon.url}/play/juice-yard/?room=main`);
  await ready(tab);
  const friend = await joinRoom(t, daemon, { game: "juice-yard", predict: false });
  const her = friend.find(await tab.evaluate(() => window.view.room.character.id));
  const drops = [];
  friend.on("player.dropped", (event) => drops.push(event));
  await tab.evaluate(() => window.view.room.interact("tree"));
  await eventually("her picking the tree", () => her.get("carrier").items.length > 0);
  await tab.evaluate(keepNotes);
  return { tab, friend, her, drops, stack: her.get("carrier").items };
}

async function hideAndReturn(t, seconds, freeze) {
  const { tab, friend, her, drops, stack } = await carryInTab(t);
  // She creeps, so that no wall stops her, and never lets go of the stick.
  await tab.evaluate(() => window.view.controls.steer(-0.05, 0));
  await eventually("her walk", () => her.get("velocity").x < 0);
  await tab.hide();
  await expectOn(tab, () => document.visibilityState, "hidden");
  if (freeze) await tab.freeze();
  // A slow frame also stops her for a moment, so her last inputs are first given time to run out.
  const { tick } = friend;
  await eventually("three seconds of play", () => friend.tick > tick + 3 * friend.tickRate);
  assert.equal(her.get("velocity").x, 0);
  const { x, z } = her.get("transform");

  friend.hold("move", { x: -0.001, y: 0 }); // So that there is news for her in every frame.
  const lastTick = friend.tick + seconds * friend.tickRate;
  await eventually(`${seconds} seconds of play`, () => friend.tick > lastTick, 2 * seconds + 60);
  friend.hold("move", { x: 0, y: 0 });
  await friend.send("rename", { name: "Late" });
  assert.deepEqual([her.get("player").connected, her.get("carrier").items, drops], [true, stack, []]);

  await tab.show();
  await expectOn(tab, (id) => window.view.room.find(id).get("player").name, "Late", friend.character.id);
  await expectOn(tab, () => window.notes.longestWaitMs > 900, true);
  await expectOn(tab, placeOnPage, [x, z]);
  assert.deepEqual([her.get("transform").x, her.get("velocity").x], [x, 0]);
  await tab.key("keyDown", "ArrowLeft");
  await eventually("her walking on", () => her.get("transform").x < x - 0.5);
  const notes = await tab.evaluate(() => window.notes);
  t.diagnostic(`Chromium held a timer for ${Math.round(notes.longestWaitMs / 1000)} s`);
  assert.deepEqual([notes.frozen, her.get("carrier").items, drops], [freeze, stack, []]);
  // A frozen tab's socket is closed by Chromium as it wakes.
  if (!freeze) assert.deepEqual(notes.statuses, []);
}

export function describeHiddenTabs(seconds) {
  const name = `a tab that is away for ${seconds} s keeps its seat and its stack, and stops walking`;
  describe(name, { concurrency: true, skip: whyNoTabs() }, () => {
    test("hidden, with its timers throttled", (t) => hideAndReturn(t, seconds, false));
    test("frozen, with no code running", (t) => hideAndReturn(t, seconds, true));
  });
}
