// The juice yard, played by two people: Ann at a desk, and Bob on a phone.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch, startDaemon } from "../live/harness.mjs";
import { desktop, expectDrawn, expectOn, expectText, expectToast, openPage, phone, ready, walkTo } from "./browser.mjs";

const HARVEST = { lime: 2, "lime-golden": 1 };
const JUICE = { "bottle-lime": 2, "bottle-golden": 1 };

/** The yard as it ships, but no lime grows, so that the first harvest is all there is to count. */
function barrenYard(t) {
  const folder = scratch(t);
  cpSync(join(root, "games/juice-yard"), folder, { recursive: true });
  const game = JSON.parse(readFileSync(join(folder, "game.json"), "utf8"));
  delete game.archetypes["lime-tree"].components.tree;
  game.traits.press.fields.seconds = 0.3;
  game.commands.rename.durable = true;
  writeFileSync(join(folder, "game.json"), JSON.stringify(game));
  return folder;
}

/** Bob comes by the link that Ann's page offers. */
async function meetInYard(t) {
  const daemon = await startDaemon(t, { games: [barrenYard(t)] });
  const ann = await openPage(t, `${daemon.url}/play/juice-yard/?room=cove`, desktop);
  await ready(ann);
  await ann.getByRole("button", { name: "Invite a friend" }).click();
  const link = await ann.getByLabel("Send this link").inputValue();
  await ann.getByLabel("Your name").fill("<b>Ann</b> wasd");
  await ann.getByRole("button", { name: "Back to the yard" }).click();
  const bob = await openPage(t, link, phone);
  await ready(bob);
  for (const page of [ann, bob]) page.playerId = await page.evaluate(() => window.view.room.playerId);
  return { daemon, ann, bob };
}

// No station lies west of where they start, however far a slow test lets them walk.
const isWalkingWest = () => window.view.room.character.get("velocity").x < -3;
const isStill = () => window.view.room.character.get("velocity").x === 0;

test("two players see each other pick, press, recover and sell", async (t) => {
  const { ann, bob } = await meetInYard(t);
  const bothSee = (holder, models) => Promise.all([ann, bob].map((page) => expectDrawn(page, holder, models)));

  await t.test("a name that a player types stays text", () => expectText(bob, "rk-nameplates", "<b>Ann</b> wasd"));

  await t.test("a key picks the tree into her basket", async () => {
    await bothSee("tree", HARVEST);
    await expectText(ann, "rk-prompt", "Pick");
    await ann.keyboard.press("e");
    await bothSee(ann.playerId, { ...HARVEST, basket: 1 });
    await bothSee("tree", {});
    await expectText(ann, "rk-cargo-counters", "3");
    await ann.locator("rk-cargo-counters").getByAltText("Lime").waitFor();
  });

  await t.test("a tap on the bare tree is refused in a toast", async () => {
    await expectToast(bob, () => bob.getByRole("button", { name: "Pick" }).tap(), "The limes are still growing");
  });

  await t.test("the keyboard and the touch stick walk, and stop when they are let go", async () => {
    await ann.keyboard.down("ArrowLeft");
    await expectOn(ann, isWalkingWest, true);
    await ann.keyboard.up("ArrowLeft");
    await expectOn(ann, isStill, true);

    const touch = await bob.context().newCDPSession(bob);
    await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 200, y: 600 }] });
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: 120, y: 600 }] });
    await expectOn(bob, isWalkingWest, true);
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expectOn(bob, isStill, true);
  });

  await t.test("the press makes bottles, and the golden lime's is golden", async () => {
    await Promise.all([walkTo(ann, -1.2, 8), walkTo(bob, -2, 5.5)]);
    await bothSee("spout", JUICE);
    await walkTo(ann, 2, 7);
    await bothSee(ann.playerId, { ...JUICE, crate: 1 });
  });

  await t.test("what she carried when her page reloads is in the crate, for him to take", async () => {
    await ann.reload();
    await ready(ann);
    assert.equal(await ann.evaluate(() => window.view.room.playerId), ann.playerId);
    await bothSee("crate", JUICE);
    await walkTo(bob, -4, 5.2);
    await bothSee(bob.playerId, { ...JUICE, crate: 1 });
  });

  await t.test("the counter pays six coins a bottle", async () => {
    await walkTo(bob, 0, 15);
    await expectText(bob, "rk-coins", "18");
    await bothSee(bob.playerId, {});
    await expectOn(ann, () => window.view.room.find("counter").get("till").coins, 18);
  });

  await t.test("the phone's page fits its screen", async () => {
    const extent = () => [document.documentElement.scrollWidth, document.documentElement.scrollHeight];
    assert.deepEqual(await bob.evaluate(extent), [390, 844]);
  });
});

test("after a SIGKILL in mid-carry both pages resume, and each carried good is in the crate once", async (t) => {
  const { daemon, ann, bob } = await meetInYard(t);
  await bob.getByRole("button", { name: "Pick" }).tap();
  await expectDrawn(ann, bob.playerId, { ...HARVEST, basket: 1 });
  // The answer to a durable command means that a checkpoint holds the carry.
  await bob.evaluate(() => window.view.room.send("rename", { name: "Bob" }));

  await daemon.stop("SIGKILL");
  for (const page of [ann, bob]) await expectText(page, "rk-status", "Reconnecting…");
  await daemon.start();

  for (const page of [ann, bob]) {
    await page.getByText("Reconnecting…").waitFor({ state: "hidden" });
    assert.equal(await page.evaluate(() => window.view.room.playerId), page.playerId);
    await expectDrawn(page, "crate", HARVEST);
    for (const holder of ["tree", ann.playerId, bob.playerId]) await expectDrawn(page, holder, {});
    // Chromium itself logs each connection that the dead daemon's port refused.
    page.complaints = page.complaints.filter((line) => !/WebSocket connection to .* failed/.test(line));
  }
  await walkTo(ann, -4, 5.2);
  await expectDrawn(bob, ann.playerId, { ...HARVEST, basket: 1 });
  await expectDrawn(bob, "crate", {});
});
