// `make bench-memory`: new players join, trade and leave without end, and rooms close and reopen.
import { cpSync, appendFileSync } from "node:fs";
import { scratch } from "../live/harness.mjs";
import * as measure from "./measure.mjs";

const { minutes, players, visit } = measure.readSettings({
  minutes: [60, "How long it runs."],
  players: [200, "How many play at once."],
  visit: [15, "Seconds that each one stays."],
});

/** From the second quarter of the run to the last. The first is left for caches to fill. */
const GROWTH_MAX = 0.05;

/** Without this, the stacks of those who leave would pile up in recovery: growth of the game's own. */
const SWEEP = `
game.system{ name = "bench.sweep", everySeconds = 1, run = function(world)
  local left = world:countCargo(world)
  if left > 0 then world:removeCargo(world, { count = left }) end
end }`;

measure.printMachine();
await measure.scoped(async (t) => {
  const game = scratch(t);
  cpSync(measure.benchGame, game, { recursive: true });
  appendFileSync(`${game}/rules.lua`, SWEEP);
  const daemon = await measure.startRoomkeep(t, { games: [game] });

  const samples = [];
  const onLine = ({ phase }) => {
    if (phase !== "measuring") return;
    samples.push(measure.residentMiB(daemon.pid));
    if (samples.length % 60 === 0) console.error(`${samples.length / 60} min: ${samples.at(-1).toFixed(1)} MiB`);
  };
  const flags = { players, visit, seconds: minutes * 60 };
  const run = await measure.runBots(measure.botsFor(daemon, flags), { onLine });

  const size = samples.length >> 2;
  const quarters = [0, 1, 2, 3].map((at) => measure.median(samples.slice(at * size, (at + 1) * size)));
  measure.printTable(["Quarter", "1", "2", "3", "4"], [["Median resident MiB", ...quarters]]);
  const growth = quarters[3] / quarters[1] - 1;
  const flat = growth <= GROWTH_MAX;
  console.log(`${run.visits} visits in ${minutes} min, with ${run.moves} moves seen a player-second.`);
  console.log(`Memory ${flat ? "is flat" : "GROWS"}: ${(growth * 100).toFixed(1)}% from the second quarter to the last.`);
  if (!flat) process.exitCode = 1;
});
