// HAProxy and nginx, run from the files in deploy/ with only their addresses and paths changed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { get } from "node:https";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { eventually, root, scratch, undo, WebSocket, writeFiles } from "../live/harness.mjs";

export const isRoot = process.getuid() === 0;
export const hasIpv6 = Object.values(networkInterfaces()).flat().some(({ address }) => address === "::1");

/** Where a line of a configuration listens on IPv6. Without IPv6, the line becomes a comment. */
const onIpv6 = (word, port) => `${hasIpv6 ? "" : "# "}${word} [::1]:${port}`;

/** Neither proxy can be asked which port it got, so the system picks them beforehand. */
async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

function makeCertificate(folder) {
  const command =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test " +
    "-addext subjectAltName=IP:127.0.0.1 -keyout roomkeep.key -out roomkeep.crt";
  execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "pipe" });
  const [certificate, key] = ["crt", "key"].map((end) => readFileSync(`${folder}/roomkeep.${end}`));
  writeFiles(folder, { "roomkeep.pem": Buffer.concat([certificate, key]) });
  return certificate;
}

function adapt(file, changes) {
  let text = readFileSync(join(root, "deploy", file), "utf8");
  for (const [from, to] of Object.entries(changes)) {
    assert.ok(text.includes(from), `deploy/${file} no longer holds "${from}"`);
    text = text.replaceAll(from, to);
  }
  assert.doesNotMatch(text, /192\.0\.2\./, "a server is still off this machine");
  return text;
}

const commands = {
  haproxy({ folder, ports, changes }) {
    const text = adapt("haproxy.cfg", {
      "bind :80": `bind 127.0.0.1:${ports.plain}`,
      "bind :443": `bind 127.0.0.1:${ports.tls}`,
      "bind [::]:80": onIpv6("bind", ports.plain),
      "bind [::]:443": onIpv6("bind", ports.tls),
      ...(isRoot ? {} : { "user haproxy": "", "group haproxy": "" }),
      "hard-stop-after 1m": "hard-stop-after 200ms",
      "/etc/haproxy": folder,
      "maxconn 50000": "maxconn 400",
      ...changes,
    });
    writeFiles(folder, { "haproxy.cfg": text });
    return ["-W", "-db", "-f", `${folder}/haproxy.cfg`];
  },

  nginx({ folder, ports, changes }) {
    const site = adapt("nginx.conf", {
      "listen 80": `listen 127.0.0.1:${ports.plain}`,
      "listen 443": `listen 127.0.0.1:${ports.tls}`,
      "listen [::]:80": onIpv6("listen", ports.plain),
      "listen [::]:443": onIpv6("listen", ports.tls),
      "/etc/nginx/roomkeep": `${folder}/roomkeep`,
      ...changes,
    });
    const spools = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    const main = `daemon off; worker_shutdown_timeout 200ms; pid nginx.pid; error_log stderr; events {}
      http { access_log off; ${spools.map((name) => `${name}_temp_path spool;`).join(" ")}
      include site.conf; }`;
    writeFiles(folder, { "site.conf": site, "nginx.conf": main });
    return ["-p", folder, "-c", `${folder}/nginx.conf`];
  },
};

/** `kind` in front of three daemons. `changes` replaces more of its configuration's text. */
export async function startProxy(t, kind, daemons, changes = {}) {
  const folder = scratch(t);
  chmodSync(folder, 0o755);
  const ca = makeCertificate(folder);
  const [plain, tls] = await freePorts(2);
  const servers = daemons.map(({ port }, at) => [`192.0.2.${11 + at}:7420`, `127.0.0.1:${port}`]);
  const args = commands[kind]({
    folder,
    ports: { plain, tls },
    changes: { ...Object.fromEntries(servers), ...changes },
  });
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(kind, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const exit = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  undo(t, () => (child.kill("SIGTERM"), exit));

  const proxy = {
    plainPort: plain,
    log: () => log,
    origin: `https://127.0.0.1:${tls}`,

    /** As `systemctl reload` does. The old workers then cut their connections. */
    reload: () => child.kill({ haproxy: "SIGUSR2", nginx: "SIGHUP" }[kind]),

    /** The ids of the users that its workers run as. */
    workerUsers: () =>
      readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8")
        .match(/\d+/g)
        .map((pid) => readFileSync(`/proc/${pid}/status`, "utf8").match(/^Uid:\s+(\d+)/m)[1])
        .map(Number),

    /** Returns the status. */
    status: (path, host = "127.0.0.1") =>
      new Promise((resolve, reject) => {
        const answered = (response) => resolve(response.resume().statusCode);
        get(`https://${host}:${tls}${path}`, { ca, agent: false, checkServerIdentity() {} }, answered).on("error", reject);
      }),

    /** A player over wss://, from a page that the proxy served. `sockets` gathers her WebSockets. */
    async join(game, room, { sockets = [], ...options } = {}) {
      const { connect } = await import("../../client/dist/index.js");
      class Trusting extends WebSocket {
        constructor(url, protocols) {
          super(url, protocols, { ca, origin: proxy.origin });
          sockets.push(this);
        }
      }
      const url = `wss://127.0.0.1:${tls}/rooms/${game}/${room}`;
      const player = await connect(url, { WebSocket: Trusting, ...options });
      undo(t, () => void player.leave().catch(() => {}));
      return player;
    },
  };
  await eventually(`${kind} answering`, async () => {
    if (child.exitCode !== null) throw new Error(`${kind} ended:\n${log}`);
    return (await proxy.status("/readyz").catch(() => 0)) === 200;
  });
  return proxy;
}
