import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../live/harness.mjs";
import { expectOn } from "./browser.mjs";
import { carryInTab, describeHiddenTabs } from "./hidden.mjs";
import { whyNoTabs } from "./tabs.mjs";

describeHiddenTabs(11); // With her stopping, that is past the time in which either end gives up a silent link.

test("a page that she leaves for another drops her, and the Back button resumes it", { skip: whyNoTabs() }, async (t) => {
  const { tab, her, drops } = await carryInTab(t);
  await tab.visit("/healthz");
  await eventually("her drop", () => drops.length === 1);
  assert.equal(her.get("player").connected, false);
  assert.notDeepEqual(her.get("carrier").items, [], "the yard holds a dropped player's stack");

  await tab.back();
  await eventually("her return", () => her.get("player").connected);
  // Only a page that was kept, and not loaded again, still has its notes.
  await expectOn(tab, () => window.notes?.statuses, ["reconnecting", "connected"]);
});
