// A phone's switch to another app: the tab hides and freezes, and its network goes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, joinRoom, startDaemon } from "../live/harness.mjs";
import { copyGame, expectOn, expectToasted, leadsTo, noteToasts, ready } from "./browser.mjs";
import { startFront } from "./front.mjs";
import { openTab, whyNoTabs } from "./tabs.mjs";

const carried = () => window.view.room.character.get("carrier").items.length;

test("she keeps her stack over an app switch, or is led to where it went", { skip: whyNoTabs() }, async (t) => {
  const folder = copyGame(t, "juice-yard", {
    retune: (game) => delete game.archetypes["lime-tree"].components.tree,
    // As when her hold runs out.
    cheat: "world:returnCargo(payload.what)",
  });
  const daemon = await startDaemon(t, { games: [folder] });
  const front = await startFront(t, daemon);
  const tab = await openTab(t, `${front.url}/play/juice-yard/`);
  await ready(tab);
  await tab.evaluate(noteToasts);
  const friend = await joinRoom(t, daemon, { game: "juice-yard", predict: false });
  const her = friend.find(await tab.evaluate(() => window.view.room.character.id));
  await tab.evaluate(() => window.view.room.interact("tree"));
  await expectOn(tab, carried, 3);

  const switchAway = async (meanwhile) => {
    await tab.hide();
    await expectOn(tab, () => document.visibilityState, "hidden");
    await tab.freeze();
    front.cut();
    await eventually("her drop", () => !her.get("player").connected);
    await meanwhile?.();
    front.isCut = false;
    await tab.show();
    await eventually("her return", () => her.get("player").connected);
    await ready(tab);
  };

  await switchAway();
  assert.equal(await tab.evaluate(carried), 3);

  // Safari on a phone puts the page away, and brings it back.
  await tab.evaluate(() => dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true })));
  await eventually("her drop", () => !her.get("player").connected);
  await tab.evaluate(() => dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true })));
  await ready(tab);
  assert.deepEqual([await tab.evaluate(carried), await tab.evaluate(() => window.toasts)], [3, []]);

  await switchAway(async () => {
    await friend.send("cheat", { what: her.id });
    await eventually("the return", () => friend.world.get("recovery").count === 3);
  });
  await expectToasted(tab, "What you carried is at the crate");
  await expectOn(tab, leadsTo, "crate");
});
