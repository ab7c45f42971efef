import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import test from "node:test";
import { root, scratch } from "../live/harness.mjs";

const SKIPPING = `import { describe, test } from "node:test";
  test("runs", () => {});
  test("one", { skip: "no disk" }, () => {});
  describe("many", { skip: "no tabs" }, () => test("inner", () => {}));`;

test("the runner shows a skipped test or suite with its reason, and in CI counts it as failed", (t) => {
  const cwd = scratch(t, { "build/.keep": "", "tests/cli/some.test.mjs": SKIPPING });
  const outcomes = [
    { CI: "", code: 0, count: "1 passed, 0 failed, 2 skipped" },
    { CI: "true", code: 1, count: "1 passed, 2 failed" },
  ];
  for (const { CI, code, count } of outcomes) {
    const options = { cwd, env: { PATH: process.env.PATH, CI }, encoding: "utf8" };
    const { status, stdout } = spawnSync(process.execPath, [join(root, "tests/run.mjs")], options);
    assert.deepEqual([status, stdout.trimEnd().split("\n").at(-1)], [code, count]);
    assert.match(stdout, /no disk[^]*no tabs/);
  }
});
