// The tycoon and the arena, each played for a little while by two people.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, scratch, startDaemon, writeFiles } from "../live/harness.mjs";
import { desktop, expectOn, expectText, openPage, phone, ready, walkTo } from "./browser.mjs";

async function meet(t, name, retune = () => {}) {
  const folder = scratch(t);
  cpSync(join(root, "games", name), folder, { recursive: true });
  const game = JSON.parse(readFileSync(join(folder, "game.json"), "utf8"));
  retune(game);
  const daemon = await startDaemon(t, { games: [writeFiles(folder, { "game.json": game })], flags: ["--dev"] });
  const pages = [];
  for (const device of [desktop, phone]) pages.push(await openPage(t, `${daemon.url}/play/${name}/`, device));
  await Promise.all(pages.map(ready));
  return { daemon, pages };
}

test("in the diner one player serves, and the other collects and buys a tray", async (t) => {
  const { daemon, pages } = await meet(t, "tycoon", (game) => {
    game.traits.cooker.fields.seconds = 0.25;
    game.traits.catalogue.fields.tray[0] = 5;
  });
  const [ann, bob] = pages;
  await Promise.all([walkTo(ann, -3, -3.9), walkTo(bob, 1.4, 2.8)]);
  await expectOn(ann, () => window.view.room.character.get("carrier").items.length, 4);
  await walkTo(ann, 1.3, 0);
  await bob.getByRole("button", { name: "Bigger tray · 5" }).click();
  await expectText(bob, "rk-panel", "Bigger tray · 50");
  await expectOn(bob, () => window.view.room.character.get("carrier").capacity, 6);
  assert.doesNotMatch(daemon.log, /\.lua:/);
});

test("in the arena two heroes strike the dummy, pass the gate and burn a wolf", async (t) => {
  const { daemon, pages } = await meet(t, "arena", (game) => {
    game.character.health.maximum = 1e6;
    game.archetypes.wolf.components.health.maximum = 20;
    game.resources.find(({ name }) => name === "rage").regen = 0;
  });
  const [ann, bob] = pages;
  await expectText(bob, "rk-hud", "Gather in the gate: 0 / 2");
  await walkTo(ann, 1, 0);
  await ann.keyboard.press("Space");
  await expectOn(ann, () => window.view.room.character.get("rage").current, 15);

  await walkTo(ann, 1, -4.5);
  await walkTo(bob, -1, -4.5);
  await expectText(bob, "rk-hud", "Wolves 0 / 6 · Lives 4");
  await expectOn(bob, () => [...window.view.room.entities.values()].some((each) => each.has("casting")), true);
  await bob.getByRole("button", { name: "Firebolt" }).tap();
  await expectText(ann, "rk-hud", "Wolves 1 / 6 · Lives 4");
  await expectText(ann, "rk-coins", "5");
  assert.doesNotMatch(daemon.log, /\.lua:/);
});
