// The system's PostgreSQL server, in a scratch folder, for as long as one test runs.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { eventually, root, scratch, undo } from "./harness.mjs";

class Postgres {
  #env;
  #server;
  #exit;
  log = "";

  constructor(folder, env) {
    this.folder = folder;
    this.#env = env;
    /** For `--store`. It names a socket in the folder, so there is no port to collide on. */
    this.url = `postgres://roomkeep@/postgres?host=${folder}`;
  }

  #ready() {
    try {
      return /^ready/m.test(readFileSync(join(this.folder, "data/postmaster.pid"), "utf8"));
    } catch {
      return false;
    }
  }

  async start() {
    rmSync(join(this.folder, "data/postmaster.pid"), { force: true });
    this.#server = spawn(join(root, "tests/support/postgres.sh"), [this.folder], {
      env: { ...process.env, ...this.#env },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#exit = once(this.#server, "close");
    this.#server.stderr.setEncoding("utf8").on("data", (text) => (this.log += text));
    const started = () => {
      if (this.#server.exitCode !== null) throw new Error(`PostgreSQL ended:\n${this.log}`);
      return this.#ready();
    };
    await eventually("PostgreSQL starting", started, 300);
  }

  /** SIGINT is a fast shutdown, and SIGQUIT a crash. */
  async stop(signal = "SIGINT") {
    this.#server.kill(signal);
    await this.#exit;
  }

  async restart(signal) {
    await this.stop(signal);
    await this.start();
  }

  /** Changes one of the server's settings, and waits until it holds. */
  async set(name, value) {
    await this.query(`ALTER SYSTEM SET ${name} = '${value}'`);
    await this.query("SELECT pg_reload_conf()");
    await eventually(`${name} changing`, async () => (await this.query(`SHOW ${name}`)) === value);
  }

  /** Waits until a query returns these rows. */
  until(sql, rows) {
    return eventually(`${sql} returning ${rows}`, async () => (await this.query(sql)) === rows);
  }

  /** Runs SQL, and returns its rows as lines of text. */
  async query(sql) {
    const flags = ["-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql];
    return (await promisify(execFile)("psql", [...flags, this.url])).stdout.trim();
  }
}

/**
 * `t` is a test, or anything with its `after`. With `fsync`, commits wait for the disk. With
 * `logical`, it can publish. With `primary`, it is a streaming standby of that server.
 */
export async function startPostgres(t, { fsync = false, logical = false, primary } = {}) {
  const postgres = new Postgres(scratch(t), {
    POSTGRES_FSYNC: fsync ? "on" : "off",
    POSTGRES_WAL_LEVEL: logical ? "logical" : "replica",
  });
  if (primary) {
    const flags = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"];
    const data = join(postgres.folder, "data");
    await promisify(execFile)("pg_basebackup", [...flags, "-D", data, "-d", primary.url]);
  }
  undo(t, () => postgres.stop("SIGQUIT"));
  await postgres.start();
  return postgres;
}
