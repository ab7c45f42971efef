// The crash simulator, 50 crashes to a seed: 2,000 seeds on SQLite, and 100 on PostgreSQL. SEED
// names the first, for fresh ground.
import { spawnSync } from "node:child_process";
import { root } from "../live/harness.mjs";

const first = process.env.SEED ?? "1";
for (const [store, seeds, ...more] of [["SQLite", "2000"], ["PostgreSQL", "100", "postgres"]]) {
  console.log(`The crash simulator on ${store}, ${seeds} seeds from ${first}:`);
  const { status, error } = spawnSync("build/tests/crash_test", [first, seeds, ...more], {
    cwd: root,
    stdio: "inherit",
  });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}
