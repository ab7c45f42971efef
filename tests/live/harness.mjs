// What the live tests share: the real daemon on a port that the system picks, games in scratch
// folders, and players through the built client library. Each thing is undone when its test ends.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import WebSocket from "ws";

export { sleep, WebSocket };

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const program = resolve(root, process.env.ROOMKEEP ?? "build/roomkeep");

/** A small game with a closed economy. Its rules.lua lists its commands. */
export const orchard = fileURLToPath(new URL("orchard", import.meta.url));

const undoLists = new WeakMap();

/** Like `t.after`, but the last thing made is the first undone, and a failure skips none. */
export function undo(t, action) {
  if (!undoLists.has(t)) {
    undoLists.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const each of undoLists.get(t).reverse()) {
        await (async () => each())().catch((error) => failures.push(error));
      }
      if (failures.length > 0) throw failures[0];
    });
  }
  undoLists.get(t).push(action);
}

/** Asks `probe` again and again, and answers its first truthy result. */
export async function eventually(what, probe, seconds = 60) {
  const started = performance.now();
  while (performance.now() - started < seconds * 1000) {
    const result = await probe();
    if (result) return result;
    await sleep(10);
  }
  throw new Error(`${seconds} s passed without ${what}`);
}

/** Waits until the player has seen her room run for `seconds` more, by its ticks. */
export function playFor(player, seconds) {
  const goal = player.tick + seconds * player.tickRate;
  return eventually(`tick ${goal}`, () => player.tick >= goal, 60 + 4 * seconds);
}

/** Writes `files`, by path, under `folder`. What is neither text nor bytes is written as JSON. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    const plain = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), plain ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** A new folder that holds `files`. */
export function scratch(t, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "roomkeep-"));
  undo(t, () => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

function launch(command, args, options) {
  const child = spawn(command, args, { ...options, env: { ...process.env, ...options.env } });
  const running = { child, stdout: "", stderr: "", ended: false };
  child.stdout.setEncoding("utf8").on("data", (text) => (running.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (running.stderr += text));
  running.exit = once(child, "close")
    .then(([code, signal]) => code ?? signal)
    .finally(() => (running.ended = true));
  return running;
}

/** Starts the program, and returns `{child, exit, stdout, stderr}`, whose texts grow as it runs. */
export function start(t, args, options = {}) {
  const running = launch(program, args, options);
  undo(t, () => (running.child.kill("SIGKILL"), running.exit));
  return running;
}

/** Runs the program to its end, and answers `{code, stdout, stderr}`. `options` are spawn's. */
export async function run(args, options = {}) {
  const running = launch(program, args, { timeout: 120_000, killSignal: "SIGKILL", ...options });
  const code = await running.exit;
  return { code, stdout: running.stdout, stderr: running.stderr };
}

class Daemon {
  #settings;
  #running;
  #earlierLog = "";

  constructor(settings) {
    this.#settings = settings;
    this.store = settings.store;
    this.port = settings.port;
  }

  get pid() {
    return this.#running.child.pid;
  }

  /** Standard error, over all of its runs. */
  get log() {
    return this.#earlierLog + (this.#running?.stderr ?? "");
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  /** Starts it, on the store and the port of its last run. */
  async start() {
    const { games, flags, admin, env, wrapper, files } = this.#settings;
    const [command, ...args] = [...wrapper, program, "serve", ...games, ...flags];
    args.push("--listen", `127.0.0.1:${this.port}`, "--store", this.store);
    if (admin) args.push("--admin", "127.0.0.1:0");
    const stdio = ["ignore", "pipe", "pipe", ...files];
    this.#earlierLog = this.log;
    const running = (this.#running = launch(command, args, { env, stdio }));
    const [, port] = await eventually("the daemon listening", () => {
      if (running.ended) throw new Error(`the daemon did not start:\n${running.stderr}`);
      return /^listening on http:\S+:(\d+)\n/m.exec(running.stdout);
    });
    this.port = Number(port);
    this.adminUrl = /^admin on (\S+)/m.exec(running.stdout)?.[1];
  }

  signal(name) {
    this.#running.child.kill(name);
  }

  /** With 1, every write to its store fails, until "unlimited". */
  limitFileSize(bytes) {
    execFileSync("prlimit", [`--pid=${this.pid}`, `--fsize=${bytes}:`]);
  }

  /** Answers the exit code, or the name of the signal that ended it. */
  stop(signal = "SIGTERM") {
    this.signal(signal);
    return this.#running.exit;
  }

  async restart(signal) {
    const code = await this.stop(signal);
    await this.start();
    return code;
  }

  /** One series of /metrics, such as `roomkeep_closes_total{reason="kicked"}`. It needs `admin`. */
  async metric(series) {
    const lines = (await (await fetch(`${this.adminUrl}/metrics`)).text()).split("\n");
    return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length));
  }
}

/**
 * A running daemon. Its test fails if it dies of a fault or a sanitizer speaks. `wrapper` is a
 * command that runs it, such as `["prlimit", "--fsize=65536"]`, and `files` are descriptors that
 * it inherits, from 3 on.
 */
export async function startDaemon(t, settings = {}) {
  const daemon = new Daemon({
    games: [orchard],
    flags: [],
    admin: false,
    env: {},
    wrapper: [],
    files: [],
    port: 0,
    ...settings,
    store: settings.store ?? join(scratch(t), "rooms.db"),
  });
  undo(t, async () => {
    const end = await daemon.stop("SIGKILL");
    if (/SIG(SEGV|ABRT|BUS|ILL|FPE)/.test(end) || /Sanitizer|runtime error:/.test(daemon.log)) {
      throw new Error(`the daemon faulted (${end}):\n${daemon.log}`);
    }
  });
  await daemon.start();
  return daemon;
}

/** A player, at anything with a `port`. The other options are those of the library's `connect`. */
export async function joinRoom(t, { port }, { game = "orchard", room = "main", ...options } = {}) {
  const { connect } = await import("../../client/dist/index.js");
  const url = `ws://127.0.0.1:${port}/rooms/${game}/${room}`;
  const player = await connect(url, { WebSocket, ...options });
  undo(t, () => void player.leave().catch(() => {}));
  return player;
}

/** In the orchard: she takes five pears, and stands clear of every station at x = 3. */
export async function fillHands(player) {
  await player.send("stand", { x: 10 });
  await eventually("a full stack", () => player.character.get("carrier").items.length === 5);
  await player.send("stand", { x: 3 });
}

/** Runs `disturb`, waits until each player has lost her connection and resumed, and answers its result. */
export async function rideOut(players, disturb) {
  const unshaken = new Set(players);
  const stops = players.map((player) => player.on("status", () => unshaken.delete(player)));
  const result = await disturb();
  await eventually(
    "every player resuming",
    () => unshaken.size === 0 && players.every((player) => player.status === "connected"),
  );
  stops.forEach((stop) => stop());
  return result;
}
