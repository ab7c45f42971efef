// HAProxy and nginx, run from the files in deploy/ with only their addresses and paths changed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { get } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { eventually, root, scratch, undo, WebSocket, writeFiles } from "../live/harness.mjs";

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
      "/etc/haproxy": folder,
      "maxconn 50000": "maxconn 400",
      ...changes,
    });
    writeFiles(folder, { "haproxy.cfg": text });
    return ["-db", "-f", `${folder}/haproxy.cfg`];
  },

  nginx({ folder, ports, changes }) {
    const site = adapt("nginx.conf", {
      "listen 80": `listen 127.0.0.1:${ports.plain}`,
      "listen 443": `listen 127.0.0.1:${ports.tls}`,
      "/etc/nginx/roomkeep": `${folder}/roomkeep`,
      ...changes,
    });
    const spools = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    const main = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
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
  const child = spawn(kind, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  const exit = once(child, "close");
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  undo(t, () => (child.kill("SIGKILL"), exit));

  const proxy = {
    plainPort: plain,
    origin: `https://127.0.0.1:${tls}`,

    /** Answers the status. */
    status: (path) =>
      new Promise((resolve, reject) => {
        const answered = (response) => resolve(response.resume().statusCode);
        get(`${proxy.origin}${path}`, { ca, agent: false }, answered).on("error", reject);
      }),

    /** A player over wss://, from a page that the proxy served. */
    async join(game, room) {
      const { connect } = await import("../../client/dist/index.js");
      class Trusting extends WebSocket {
        constructor(url, protocols) {
          super(url, protocols, { ca, origin: proxy.origin });
        }
      }
      const url = `wss://127.0.0.1:${tls}/rooms/${game}/${room}`;
      const player = await connect(url, { WebSocket: Trusting });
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
