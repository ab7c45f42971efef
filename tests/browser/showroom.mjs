// An empty room in a browser, which each test furnishes for itself.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratch, startDaemon, writeFiles } from "../live/harness.mjs";
import { openPage, ready } from "./browser.mjs";
import { cart, robot } from "./gltf.mjs";

export const SMALL = { viewport: { width: 720, height: 480 } };
export const TINY = { viewport: { width: 360, height: 240 }, deviceScaleFactor: 1 };
export const many = (count, cargo) => new Array(count).fill({ cargo });

/** Opens the showroom, after `edit` has had its game.json. A `web/art.js` among `files` adds models. */
export async function openShowroom(t, { edit, flags = ["--dev"], files, device = SMALL } = {}) {
  const folder = scratch(t);
  cpSync(join(root, "tests/browser/showroom"), folder, { recursive: true });
  const game = JSON.parse(readFileSync(join(folder, "game.json"), "utf8"));
  edit?.(game);
  writeFiles(folder, { "game.json": game, "web/cart.gltf": cart, "web/robot.gltf": robot, ...files });
  const daemon = await startDaemon(t, { games: [folder], flags });
  const page = await openPage(t, `${daemon.url}/play/showroom/`, device);
  await ready(page);
  const me = await page.evaluate(() => window.view.room.character.id);
  const call = (verb, ...values) =>
    page.evaluate((payload) => window.view.room.send("call", payload), { verb, arguments: values });
  const spawned = [];
  const spawn = (id, at, components) => {
    spawned.push(id);
    return call("spawn", { id, kind: id, at, components });
  };
  /** A subtest that leaves the room as it found it. */
  const part = (name, body) =>
    t.test(name, async () => {
      try {
        await body();
      } finally {
        for (const id of spawned.splice(0)) await call("despawn", id);
        await call("removeCargo", me, { count: 99 });
      }
    });
  return { page, me, call, spawn, part };
}

const COLOURS = ["black", "blue", "green", "cyan", "red", "magenta", "yellow", "white"];

/** The name of a pixel whose channels are each nearly full or nearly off, and "other" for the rest. */
export function nameColour([red, green, blue]) {
  if ([red, green, blue].some((level) => level > 40 && level < 215)) return "other";
  return COLOURS[(red > 127) * 4 + (green > 127) * 2 + (blue > 127)];
}
