// `make bench`: the same load on Roomkeep, on Colyseus under Node and Bun, and on the floor, in turn.
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { root, undo } from "../live/harness.mjs";
import * as measure from "./measure.mjs";

const settings = measure.readSettings({
  players: ["200,800", "The sizes to measure."],
  seconds: [20, "How long each run is measured."],
  warmup: [10, "How long it plays first, which lets JavaScript's compilers settle."],
  rounds: [1, "Runs of each. The table holds each figure's median."],
  servers: ["roomkeep,node,bun,floor", "Which to run. The floor copies Roomkeep's message size."],
  other: measure.OTHER_BUILD,
});
const { seconds, warmup } = settings;

/** What a player is due each second. Each of a room's 8 bots moves 12 goods every 3.6 s. */
const DUE = { ticks: 60, updates: 20, moves: (8 * 12) / 3.6, inputs: 20 };
const DELIVERED_SHARE = 0.95;

const FIGURES = {
  cpu: "CPU, µs per player-second",
  memory: "Resident MiB",
  bytes: "Bytes down per player-second",
  tickGap: "p99 tick gap, ms",
  updateGap: "p99 update gap, ms",
};

const LABELS = { roomkeep: "Roomkeep", other: "Other build", node: "Node", bun: "Bun", floor: "Floor" };

const TARGETS = [
  { name: "cpu", other: "floor", most: 1.4, at: [200, 800] },
  { name: "cpu", other: "bun", most: 0.4, at: [200] },
  { name: "cpu", other: "bun", most: 0.5, at: [800] },
  { name: "memory", other: "node", most: 0.2, at: [800] },
  { name: "bytes", other: "node", most: 0.75, at: [200, 800] },
  { name: "tickGap", other: "node", most: 0.6, at: [200, 800] },
];

const PEER = join(root, "tests/bench/colyseus");
/** Bun's npm package brings its program in a package for each platform. */
const BUN = join(PEER, `node_modules/@oven/bun-linux-${process.arch.replace("arm64", "aarch64")}/bin/bun`);

function peerBots(server, port, players) {
  const flags = Object.entries({ server, port, players, seconds, warmup });
  return [join(root, "build/bench/peer_bots"), ...flags.flatMap(([name, value]) => [`--${name}`, `${value}`])];
}

function figuresOf(run, more) {
  return {
    cpu: (measure.rise(run, "cpu") * 1e6) / run.playerSeconds,
    memory: run.last.memory,
    bytes: run.bytesDown,
    updateGap: run.gapP99Ms,
    updates: run.updates,
    inputs: run.inputs,
    ...more,
  };
}

/** The upper bound of the bucket that holds the 99th percentile, from `[bound, count so far]`. */
const p99 = (buckets) => buckets.find(([, count]) => count >= 0.99 * buckets.at(-1)[1])[0];

const stopWith = (t, child) => undo(t, () => child.kill("SIGKILL") && once(child, "exit"));

async function roomkeep(t, players, build) {
  const daemon = await measure.startRoomkeep(t, { build });
  const sample = measure.sampler(daemon.pid, () => measure.readMetrics(daemon));
  const run = await measure.runBots(measure.botsFor(daemon, { players, seconds, warmup }), { sample });
  const gaps = Object.keys(run.last).flatMap((series) => {
    const bound = /^roomkeep_tick_gap_seconds_bucket\{le="(.*)"\}/.exec(series)?.[1];
    return bound ? [[Number(bound.replace("+Inf", "Infinity")) * 1000, measure.rise(run, series)]] : [];
  });
  const roomSeconds = Math.ceil(players / 8) * run.seconds;
  const checkpoints = measure.rise(run, "roomkeep_checkpoints_total") / roomSeconds;
  if (run.last.roomkeep_script_errors_total !== 0) throw new Error(`scripts failed:\n${daemon.log}`);
  return figuresOf(run, { ticks: run.ticks, moves: run.moves, tickGap: p99(gaps), checkpoints });
}

async function colyseus(t, players, execPath) {
  const child = fork(join(PEER, "server.mjs"), {
    execPath,
    env: { ...process.env, NODE_ENV: "production" },
  });
  stopWith(t, child);
  const answer = async () => (await once(child, "message"))[0];
  const ask = (question) => (child.send(question), answer());
  const { port } = await answer();
  const input = `${(await ask({ seats: players })).join("\n")}\n`;
  const sample = measure.sampler(child.pid, () => ask({}));
  const run = await measure.runBots(peerBots("colyseus", port, players), { sample, input });
  let sum = 0;
  const gaps = run.last.gaps.map((count, at) => [at / 10, (sum += count - run.first.gaps[at])]);
  const ticks = measure.rise(run, "ticks") / Math.ceil(players / 8) / run.seconds;
  return figuresOf(run, { ticks, moves: run.moves, tickGap: p99(gaps) });
}

async function floor(t, players, { roomkeep: ours }) {
  const messageBytes = ours ? Math.round(ours.bytes / ours.updates) - 2 : 64;
  const child = spawn(join(root, "build/bench/floor"), [messageBytes], { stdio: ["ignore", "pipe", "inherit"] });
  stopWith(t, child);
  const port = /:(\d+)\n/.exec((await once(child.stdout, "data"))[0])[1];
  const sample = measure.sampler(child.pid);
  return figuresOf(await measure.runBots(peerBots("floor", port, players), { sample }));
}

const servers = {
  roomkeep: (t, players) => roomkeep(t, players),
  other: (t, players) => roomkeep(t, players, settings.other),
  node: (t, players) => colyseus(t, players, join(root, "build/bin/node22")),
  bun: (t, players) => colyseus(t, players, BUN),
  floor,
};
const asked = settings.servers.replace("colyseus", "node").split(",");
const names = Object.keys(servers).filter((name) => (name === "other" ? settings.other : asked.includes(name)));

async function measureSize(players) {
  const rounds = [];
  while (rounds.length < settings.rounds) {
    const round = {};
    for (const name of names) {
      console.error(`${name}, ${players} players, round ${rounds.length + 1}...`);
      round[name] = await measure.scoped((t) => servers[name](t, players, round));
    }
    rounds.push(round);
  }
  const medians = (name) =>
    Object.keys(rounds[0][name]).map((key) => [key, measure.median(rounds.map((round) => round[name][key]))]);
  return Object.fromEntries(names.map((name) => [name, Object.fromEntries(medians(name))]));
}

const labels = names.map((name) => LABELS[name]);
const cells = (results, figure) => names.map((name) => results[name][figure]);

function printDelivery(players, results) {
  measure.printTable([`Delivered to ${players} players`, ...labels], [
    ...Object.entries(DUE).map(([name, due]) => [`${name} a second, of ${measure.figure(due)}`, ...cells(results, name)]),
    ["checkpoints a room-second, of 1", ...cells(results, "checkpoints")],
  ]);
}

function printCosts(sizes) {
  const rivals = names.includes("roomkeep") ? names.slice(1) : [];
  const rows = Object.entries(FIGURES).flatMap(([name, label]) =>
    sizes.map(([players, results], at) => {
      const ratios = rivals.map((rival) => results.roomkeep[name] / results[rival][name] || undefined);
      return [at ? "" : label, players, ...cells(results, name), ...ratios];
    }),
  );
  measure.printTable(["", "Players", ...labels, ...rivals.map((name) => `÷ ${LABELS[name]}`)], rows);
}

/** A server that delivers less has done less work, so its cost is understated. */
function* shortfalls(results) {
  for (const [server, figures] of Object.entries(results)) {
    for (const [name, due] of Object.entries({ ...DUE, checkpoints: 1 })) {
      if (name in figures && !(figures[name] >= due * DELIVERED_SHARE)) {
        yield { server, text: `${measure.figure((100 * figures[name]) / due)}% of its ${name}` };
      }
    }
  }
}

measure.printMachine();
const sizes = [];
const verdicts = [];
for (const players of settings.players.split(",").map(Number)) {
  const results = await measureSize(players);
  sizes.push([players, results]);
  printDelivery(players, results);
  for (const { server, text } of shortfalls(results)) {
    console.log(`With ${players} players, ${server} delivered only ${text}.`);
    // That a rival cannot keep up is a result. From this build or the floor, it voids the run.
    if (server === "roomkeep" || server === "floor") process.exitCode = 1;
  }
  for (const { name, other, most, at } of TARGETS) {
    if (!at.includes(players) || !results.roomkeep || !results[other]) continue;
    const ratio = results.roomkeep[name] / results[other][name];
    verdicts.push([`${FIGURES[name]} ÷ ${LABELS[other]}`, players, ratio, most, ratio <= most ? "met" : "MISSED"]);
  }
}
printCosts(sizes);
if (verdicts.length) measure.printTable(["Target", "Players", "Measured", "At most", ""], verdicts);
