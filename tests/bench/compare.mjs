// `make bench`: the same load on Roomkeep, on Colyseus and on the floor, one after another.
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { root, undo } from "../live/harness.mjs";
import * as measure from "./measure.mjs";

const settings = measure.readSettings({
  players: ["200,800", "The sizes to measure."],
  seconds: [20, "How long each run is measured."],
  warmup: [10, "How long it plays first, which lets Node's compiler settle."],
  rounds: [1, "Runs of each. The table holds each figure's median."],
  servers: ["roomkeep,colyseus,floor", "Which to run. The floor copies Roomkeep's message size."],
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

const TARGETS = [
  { name: "cpu", other: "floor", most: 1.4, at: [200, 800] },
  { name: "cpu", other: "colyseus", most: 0.3, at: [200] },
  { name: "memory", other: "colyseus", most: 0.2, at: [800] },
  { name: "bytes", other: "colyseus", most: 0.75, at: [200, 800] },
  { name: "tickGap", other: "colyseus", most: 0.6, at: [200, 800] },
];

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

const servers = {
  async roomkeep(t, players) {
    const daemon = await measure.startRoomkeep(t);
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
  },

  async colyseus(t, players) {
    const child = fork(join(root, "tests/bench/colyseus/server.mjs"), {
      execPath: join(root, "build/bin/node22"),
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
  },

  async floor(t, players, { roomkeep }) {
    const messageBytes = roomkeep ? Math.round(roomkeep.bytes / roomkeep.updates) - 2 : 64;
    const child = spawn(join(root, "build/bench/floor"), [messageBytes], { stdio: ["ignore", "pipe", "inherit"] });
    stopWith(t, child);
    const port = /:(\d+)\n/.exec((await once(child.stdout, "data"))[0])[1];
    const sample = measure.sampler(child.pid);
    return figuresOf(await measure.runBots(peerBots("floor", port, players), { sample }));
  },
};

async function measureSize(players) {
  const names = Object.keys(servers).filter((name) => settings.servers.split(",").includes(name));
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

function printSize(players, results) {
  const { roomkeep = {}, colyseus = {}, floor = {} } = results;
  const ratio = (name, other) => roomkeep[name] / other[name] || undefined;
  const cells = (name) => [roomkeep[name], colyseus[name], floor[name]];
  measure.printTable(
    [`${players} players`, "Roomkeep", "Colyseus", "Floor", "÷ Colyseus", "÷ floor"],
    [
      ...Object.entries(FIGURES).map(([name, label]) => [label, ...cells(name), ratio(name, colyseus), ratio(name, floor)]),
      ...Object.entries(DUE).map(([name, due]) => [`${name} a second, of ${measure.figure(due)}`, ...cells(name)]),
      ["checkpoints a room-second, of 1", ...cells("checkpoints")],
    ],
  );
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
const verdicts = [];
for (const players of settings.players.split(",").map(Number)) {
  const results = await measureSize(players);
  printSize(players, results);
  for (const { server, text } of shortfalls(results)) {
    console.log(`With ${players} players, ${server} delivered only ${text}.`);
    // That Colyseus cannot keep up is a result. From the other two, it voids the run.
    if (server !== "colyseus") process.exitCode = 1;
  }
  for (const { name, other, most, at } of TARGETS) {
    if (!at.includes(players) || !results.roomkeep || !results[other]) continue;
    const ratio = results.roomkeep[name] / results[other][name];
    verdicts.push([`${FIGURES[name]} ÷ ${other}`, players, ratio, most, ratio <= most ? "met" : "MISSED"]);
  }
}
if (verdicts.length) measure.printTable(["Target", "Players", "Measured", "At most", ""], verdicts);
