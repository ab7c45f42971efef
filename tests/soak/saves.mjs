// The two properties of saves in tests/lua/fair, for 1,000 seeds each. SEED names the first.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, run, scratch, writeFiles } from "../live/harness.mjs";

const SEEDS = Number(process.env.SEEDS ?? 1000);
const BATCH = 50;
const start = Number(process.env.SEED ?? 1);

for (let first = start; first < start + SEEDS; first += BATCH) {
  test(`${BATCH} seeds from ${first}`, async (t) => {
    const folder = scratch(t);
    cpSync(join(root, "tests/lua/fair"), folder, { recursive: true });
    writeFiles(folder, { "tests/seeds.lua": `return { first = ${first}, count = ${BATCH} }` });
    const { code, stdout, stderr } = await run(["test", folder], { timeout: 3_600_000 });
    assert.equal(code, 0, stdout + stderr);
    assert.match(stdout, new RegExp(`^${2 * BATCH} passed`, "m"));
  });
}
