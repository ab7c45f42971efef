// The room's code gives the same state natively and as wasm, which is what prediction rests on.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { buildSync } from "esbuild";
import { root } from "../live/harness.mjs";

const TICKS = 3600;

// The library's own loader, which its package does not export.
const entryPoints = [join(root, "client/src/module.ts")];
const [bundle] = buildSync({ entryPoints, bundle: true, format: "esm", write: false }).outputFiles;
const { ValueWriter, instantiate } = await import(
  `data:text/javascript,${encodeURIComponent(bundle.text)}`
);

function request(folder, seed) {
  const read = (path) => readFileSync(join(root, folder, path), "utf8");
  const scripts = readdirSync(join(root, folder), { recursive: true }).filter((path) =>
    path.endsWith(".lua"),
  );
  const sources = Object.fromEntries(scripts.map((path) => [path, read(path)]));
  return new ValueWriter().encode({
    game: JSON.parse(read("game.json")),
    sources,
    seed,
    ticks: TICKS,
  });
}

const natively = (input) =>
  execFileSync(join(root, "build/rigs/lockstep_rig"), { input, encoding: "utf8" }).split("\n");

async function asWasm(input) {
  const module = await instantiate(readFileSync(join(root, "build/wasm/rigs/lockstep_rig.wasm")));
  const at = module.malloc(input.length);
  new Uint8Array(module.memory.buffer).set(input, at);
  const start = module.lockstep(at);
  const memory = Buffer.from(module.memory.buffer);
  return memory.toString("utf8", start, memory.indexOf(0, start)).split("\n");
}

for (const game of ["games/juice-yard", "tests/bench/game", "tests/client/yard", "tests/client/range"]) {
  test(`a minute of ${game} has the same hash in every tick`, async () => {
    const [native, wasm] = [natively(request(game, 7)), await asWasm(request(game, 7))];
    const differs = native.findIndex((line, at) => line !== wasm[at]);
    assert.equal(differs, -1, `tick ${differs + 1}: ${native[differs]} against ${wasm[differs]}`);
    const [hash, events, errors] = native[TICKS - 1].split(" ");
    assert.ok(events > 5 && errors === "0", `${events} events, ${errors} errors`);
    assert.ok(!natively(request(game, 8))[TICKS - 1].startsWith(hash), "the seed changes nothing");
  });
}
