import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { join } from "node:path";
import test from "node:test";
import {
  eventually,
  fillHands,
  joinRoom,
  rideOut,
  run,
  scratch,
  startDaemon,
  undo,
  writeFiles,
} from "./harness.mjs";
import { ask, dial, greet, head, upgrade } from "./raw.mjs";

test("players ride out a deploy in place, with their stacks in hand", async (t) => {
  const daemon = await startDaemon(t);
  const players = [await joinRoom(t, daemon), await joinRoom(t, daemon, { room: "other" })];
  for (const player of players) await fillHands(player);
  const [seated, waiting] = [await greet(t, daemon), await upgrade(t, daemon)];
  assert.equal(await rideOut(players, () => daemon.restart("SIGTERM")), 0);
  assert.deepEqual([(await seated.closed()).code, (await waiting.closed()).code], [1012, 1012]);
  for (const player of players) {
    const { pears, carried } = await player.send("count", {});
    assert.deepEqual([pears, carried, player.character.get("transform").x], [200, 5, 3]);
  }
});

test("more signals during a stop do not spoil its exit", async (t) => {
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) {
    const daemon = await startDaemon(t);
    await greet(t, daemon);
    const exit = daemon.stop("SIGTERM");
    const again = setInterval(() => daemon.signal(name), 1);
    assert.equal(await exit.finally(() => clearInterval(again)), 0, name);
  }
});

test("a thousand changed rooms all commit before the exit", async (t) => {
  const folder = scratch(t, {
    "game.json": {
      name: "orchard",
      room: { checkpointSeconds: 600, tickRate: 10, sendRate: 2 },
    },
    "rules.lua": 'game.on("player.joined", function(world, e) world:addCoins(e.character, 1) end)',
  });
  const daemon = await startDaemon(t, { games: [folder], admin: true });
  const peers = [];
  while (peers.length < 1000) {
    const rooms = Array.from({ length: 250 }, (_, index) => peers.length + index);
    peers.push(...(await Promise.all(rooms.map((room) => greet(t, daemon, { room })))));
  }
  assert.equal(await daemon.metric("roomkeep_rooms"), 1000);
  assert.equal(await daemon.stop("SIGINT"), 0);
  for (const peer of peers) assert.equal((await peer.closed()).code, 1012);
  const audit = JSON.parse((await run(["verify", "--store", daemon.store, "--json"])).stdout);
  assert.deepEqual(audit.games.orchard, { coins: 1000, goods: {}, players: 1000, rooms: 1000 });
});

test("with --unready-seconds, play goes on while the host is unready", async (t) => {
  const daemon = await startDaemon(t, { flags: ["--unready-seconds", "600"] });
  const player = await joinRoom(t, daemon);
  daemon.signal("SIGTERM");
  await eventually("unreadiness", async () => (await fetch(`${daemon.url}/readyz`)).status === 503);
  assert.equal((await ask(t, daemon, "GET", "/healthz")).status, 200);
  assert.equal((await player.send("countDurably", {})).pears, 200);
});

/** Node has no Unix datagram sockets. */
async function hearNotices(t) {
  const path = join(scratch(t), "notify");
  const listener = spawn("perl", [
    "-MIO::Socket::UNIX",
    "-e",
    `$| = 1; my $socket = IO::Socket::UNIX->new(Type => SOCK_DGRAM, Local => $ARGV[0]) or die;
     print "bound\\n"; print "$_\\n" while defined $socket->recv($_, 4096);`,
    path,
  ]);
  undo(t, () => listener.kill());
  let text = "";
  listener.stdout.on("data", (bytes) => (text += bytes));
  await eventually("the notify socket", () => text);
  return { path, all: (pattern) => text.match(new RegExp(`^(${pattern})=1$`, "gm")) ?? [] };
}

test("systemd hears of each state, and the watchdog is fed", async (t) => {
  const notices = await hearNotices(t);
  const env = { NOTIFY_SOCKET: notices.path, WATCHDOG_USEC: "100000" };
  const daemon = await startDaemon(t, { env });
  const meals = () => notices.all("WATCHDOG").length;
  await eventually("three meals", () => meals() >= 3);
  daemon.signal("SIGHUP");
  await eventually("the reload", () => notices.all("READY").length === 2);
  assert.equal(await daemon.stop(), 0);
  await eventually("the last notice", () => notices.all("STOPPING").length);
  const states = notices.all("READY|RELOADING|STOPPING");
  assert.deepEqual(states, ["READY=1", "RELOADING=1", "READY=1", "STOPPING=1"]);
});

test("on an inherited socket, a request between two processes waits and is answered", async (t) => {
  const holder = net.createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  const { port } = holder.address();
  const folder = scratch(t);
  // Like systemd, a shell holds the socket and never accepts. It starts the daemon on a cue.
  const script = 'until [ -e "$0" ]; do sleep 0.02; done; LISTEN_FDS=1 LISTEN_PID=$$ exec "$@"';
  const [starting, following] = ["first", "second"].map((cue) =>
    startDaemon(t, {
      store: join(folder, "rooms.db"),
      files: [holder._handle.fd],
      wrapper: ["sh", "-c", script, join(folder, cue)],
    }),
  );
  holder.close();
  writeFiles(folder, { first: "" });
  const first = await starting;
  assert.equal(first.port, port);
  const player = await joinRoom(t, first);

  await rideOut([player], async () => {
    assert.equal(await first.stop(), 0);
    const between = await dial(t, { port });
    between.write(head("GET", "/readyz"));
    writeFiles(folder, { second: "" });
    await following;
    assert.equal((await between.answer()).status, 200);
  });
});
