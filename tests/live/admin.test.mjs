import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import test from "node:test";
import { eventually, joinRoom, scratch, startDaemon } from "./harness.mjs";
import { ask, greet, signToken } from "./raw.mjs";

const adminOf = (daemon) => ({ port: Number(new URL(daemon.adminUrl).port) });

test("an operator can inspect, checkpoint, kick and close", async (t) => {
  const key = "k".repeat(32);
  const flags = ["--secret-file", `${scratch(t, { key })}/key`];
  const daemon = await startDaemon(t, { admin: true, flags });
  const room = `${daemon.adminUrl}/rooms/orchard/main`;
  const post = async (path) => (await fetch(room + path, { method: "POST" })).status;
  const ann = await joinRoom(t, daemon, { token: signToken(key, { sub: "ann & co/é" }) });
  const ben = await joinRoom(t, daemon);
  const { players } = await (await fetch(room)).json();
  assert.deepEqual(players.map(({ id }) => id).sort(), [ann.playerId, ben.playerId]);

  const checkpoints = await daemon.metric("roomkeep_checkpoints_total");
  assert.equal(await post("/checkpoint"), 202);
  await eventually("a checkpoint", async () => {
    return (await daemon.metric("roomkeep_checkpoints_total")) > checkpoints;
  });

  const mistakes = [await post("/kick"), await post("/kick?player=%ff"), await post("/burn")];
  assert.deepEqual([...mistakes, await post("%ff/close")], [400, 404, 404, 404]);
  assert.equal((await fetch(`${room}/close`)).status, 405);
  assert.equal(await post(`/kick?${new URLSearchParams({ player: ann.playerId })}`), 202);
  await eventually("the kick", () => ann.closeCode === "kicked");
  assert.equal(ben.status, "connected");
  assert.equal(await post("/close"), 202);
  await eventually("the close", async () => (await fetch(room)).status === 404);
  await eventually("the last player's end", () => ben.closeCode === "kicked");
  assert.equal(await daemon.metric('roomkeep_closes_total{reason="kicked"}'), 2);
});

test("metrics count what happened, in a form that Prometheus takes", async (t) => {
  const folder = scratch(t, {
    "game.json": { name: "orchard" },
    "rules.lua": 'game.on("player.joined", function() error("oops") end)',
  });
  const daemon = await startDaemon(t, { games: [folder], admin: true });
  await Promise.all(["a", "a", "b"].map((room) => joinRoom(t, daemon, { room })));
  await greet(t, daemon, { token: "no" });
  const expected = {
    roomkeep_ready: 1,
    roomkeep_rooms: 2,
    roomkeep_players: 3,
    roomkeep_connections: 3,
    roomkeep_script_errors_total: 3,
    'roomkeep_closes_total{reason="bad-token"}': 1,
    'roomkeep_closes_total{reason="damaged"}': 0,
  };
  for (const [series, value] of Object.entries(expected)) {
    assert.equal(await daemon.metric(series), value, series);
  }
  const rising = ["tick_cost", "tick_gap", "tick_lateness", "checkpoint_latency"]
    .map((name) => `${name}_seconds_count`)
    .concat("sent_bytes_total", "received_bytes_total");
  for (const name of rising) await eventually(name, () => daemon.metric(`roomkeep_${name}`));
  const input = await (await fetch(`${daemon.adminUrl}/metrics`)).text();
  const check = spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" });
  assert.equal(check.status, 0, check.error ?? check.stderr);
});

test("no other site's page can use the admin port", async (t) => {
  const daemon = await startDaemon(t, { admin: true });
  const requests = [
    [{}, 200],
    [{ Host: "[::1]:9", Origin: "http://[::1]:9" }, 200],
    [{ "Sec-Fetch-Site": "same-origin" }, 200],
    [{ Origin: "https://elsewhere.example" }, 403],
    [{ Origin: "null" }, 403],
    [{ "Sec-Fetch-Site": "same-site", Origin: daemon.url }, 403],
    [{ Host: "rebound.example", Origin: "http://rebound.example" }, 403],
    [{ Host: "localhost.rebound.example", "Sec-Fetch-Site": "same-origin" }, 403],
  ];
  for (const [headers, status] of requests) {
    const answer = await ask(t, adminOf(daemon), "POST", "/reload", headers);
    assert.equal(answer.status, status, JSON.stringify(headers));
    assert.equal(answer.headers.has("access-control-allow-origin"), false);
  }
});

test("with a token, all but the health checks need it", async (t) => {
  const token = "t".repeat(32);
  const flags = ["--admin-token-file", `${scratch(t, { token: `${token}\n` })}/token`];
  const admin = adminOf(await startDaemon(t, { admin: true, flags }));
  const status = async (path, Authorization) =>
    (await ask(t, admin, "GET", path, { Host: "ops.example", Authorization })).status;
  for (const right of [`Bearer ${token}`, `Basic ${btoa(`anyone:${token}`)}`]) {
    assert.deepEqual([await status("/metrics", right), await status("/", right)], [200, 200]);
  }
  for (const wrong of [undefined, "Bearer", `Bearer ${token}t`, `Basic ${btoa(token)}`, "Basic !"]) {
    assert.deepEqual([await status("/metrics", wrong), await status("/", wrong)], [401, 401]);
  }
  assert.equal(await status("/readyz"), 200);
});

test("the log keeps a script's text inside its line, and blanks tokens", async (t) => {
  const token = signToken("key", { sub: "ann" });
  const folder = scratch(t, {
    "game.json": { name: "orchard" },
    "rules.lua": `game.on("player.joined", function() print('one\\n"two"\\27[2J ${token}') end)`,
  });
  for (const format of ["text", "json"]) {
    const daemon = await startDaemon(t, { games: [folder], flags: ["--log-format", format] });
    for (let count = 0; count < 3; count++) await greet(t, daemon);
    await daemon.stop();
    const lines = daemon.log.split("\n").filter((line) => line.includes("two"));
    assert.equal(lines.length, 2, daemon.log);
    if (format === "text") {
      assert.match(lines[0], /one\\n"two"\\u001b\[2J \[token\] game="orchard" room="main"$/);
    } else {
      const { message, room, repeats } = JSON.parse(lines[1]);
      assert.ok(message.endsWith('one\n"two"\x1b[2J [token]'), message);
      assert.deepEqual([room, repeats], ["main", 2]);
    }
  }
});
