// 100,000 crashes in the simulator: 2,000 seeds of 50. SEED names the first, for fresh ground.
import { spawnSync } from "node:child_process";
import { root } from "../live/harness.mjs";

const first = process.env.SEED ?? "1";
console.log(`The crash simulator, 2,000 seeds from ${first}:`);
const { status, error } = spawnSync("build/tests/crash_test", [first, "2000"], {
  cwd: root,
  stdio: "inherit",
});
if (error) throw error;
process.exitCode = status ?? 1;
