import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { root, scratch, startDaemon } from "../live/harness.mjs";

const PLAY = `
  import { connect } from "roomkeep";
  import WebSocket from ${JSON.stringify(import.meta.resolve("ws"))};
  const room = await connect(process.argv[2], { WebSocket });
  console.log((await room.send("count")).pears);
  await room.leave();
  console.log(Object.keys(await import("roomkeep/view")).length > 0);
`;

const TYPED = `
  import { connect } from "roomkeep";
  const room = await connect("ws://127.0.0.1/rooms/orchard/main");
  export const id: string = room.playerId;
  // @ts-expect-error: so the declarations are really there
  room.noSuchMethod();
`;

test("the library packs, and installs, runs and type-checks outside the checkout", async (t) => {
  const folder = scratch(t, { "package.json": { type: "module" }, "play.js": PLAY, "typed.ts": TYPED });
  const shell = async (command, ...args) =>
    (await promisify(execFile)(command, args, { cwd: folder })).stdout.trim();
  const tarball = await shell("npm", "pack", "--silent", join(root, "client"));
  await shell("npm", "install", "--offline", "--no-audit", "--no-fund", `./${tarball}`);

  const daemon = await startDaemon(t);
  const url = `ws://127.0.0.1:${daemon.port}/rooms/orchard/main`;
  assert.equal(await shell(process.execPath, "play.js", url), "200\ntrue");
  const tsc = join(root, "node_modules/.bin/tsc");
  assert.equal(await shell(tsc, ..."--strict --noEmit --module nodenext typed.ts".split(" ")), "");
  assert.equal(await shell(join(root, "build/roomkeep"), "--version"), tarball.replace(/-(.*)\.tgz/, " $1"));
});
