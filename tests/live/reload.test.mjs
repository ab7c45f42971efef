import assert from "node:assert/strict";
import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { eventually, joinRoom, rideOut, scratch, startDaemon, writeFiles } from "./harness.mjs";

const gameJson = (more) => ({ name: "orchard", commands: { ask: {} }, ...more });
const rulesThatSay = (word) => `
game.on("player.joined", function(world, event) world:addCoins(event.character, 7) end)
game.command("ask", function() return ${word} end)`;

async function play(t, { flags = [], files = {} } = {}) {
  const folder = scratch(t, { "game.json": gameJson(), "rules.lua": rulesThatSay(1), ...files });
  const daemon = await startDaemon(t, { games: [folder], flags, admin: true });
  const player = await joinRoom(t, daemon);
  const statuses = [];
  player.on("status", (status) => statuses.push(status));
  const hear = (word) => eventually(word, async () => (await player.send("ask", {})) === word);
  return { folder, daemon, player, statuses, hear };
}

test("--dev takes saved rules between ticks, with the players still in", async (t) => {
  const { folder, player, statuses, hear } = await play(t, { flags: ["--dev"] });
  writeFiles(folder, { "rules.lua": rulesThatSay(2) });
  await hear(2);
  writeFiles(folder, { "new/word.lua": "return 3" });
  writeFiles(folder, { ".saving": `local word = require("new.word")${rulesThatSay("word")}` });
  renameSync(join(folder, ".saving"), join(folder, "rules.lua"));
  await hear(3);
  writeFiles(folder, { "new/word.lua": "return 4" });
  await hear(4);
  assert.deepEqual([statuses, player.character.get("wallet").coins], [[], 7]);
});

test("--dev takes a saved game.json through a checkpoint, and players resume", async (t) => {
  const { folder, player } = await play(t, { flags: ["--dev"] });
  const spawns = [{ kind: "rock", id: "rock", at: [5, 0, 5] }];
  await rideOut([player], () => writeFiles(folder, { "game.json": gameJson({ spawns }) }));
  assert.deepEqual([player.find("rock").kind, player.character.get("wallet").coins], ["rock", 7]);
});

test("a broken edit is told by file and line, and the old game runs until the fix", async (t) => {
  const { folder, daemon, player, statuses, hear } = await play(t, { flags: ["--dev"] });
  const edits = [
    [{ "rules.lua": "\n\nlocal = 1" }, /rules\.lua:3:/],
    [{ "game.json": '{\n"name": "orchard",\n"rom": {}}' }, /game\.json:3:1: .*"room"/],
    [{ "game.json": { name: "other" }, "rules.lua": "" }, /"name" was "orchard"/],
  ];
  for (const [files, message] of edits) {
    writeFiles(folder, files);
    await eventually(String(message), () => message.test(daemon.log));
    assert.equal(await player.send("ask", {}), 1);
  }
  writeFiles(folder, { "game.json": gameJson(), "rules.lua": rulesThatSay(2) });
  await hear(2);
  assert.deepEqual(statuses, []);
});

test("a deployed host reloads on SIGHUP, and keeps the old game if the new is broken", async (t) => {
  const { folder, daemon, player, statuses, hear } = await play(t);
  writeFiles(folder, { "rules.lua": "(" });
  daemon.signal("SIGHUP");
  await eventually("the failure", () => daemon.metric("roomkeep_reload_failures_total"));
  const answer = await fetch(`${daemon.adminUrl}/reload`, { method: "POST" });
  assert.equal(answer.status, 422);
  assert.match(await answer.text(), /rules\.lua:1:/);
  assert.equal(await player.send("ask", {}), 1);
  writeFiles(folder, { "rules.lua": rulesThatSay(2) });
  daemon.signal("SIGHUP");
  await hear(2);
  assert.deepEqual(statuses, []);
  assert.equal(await daemon.stop(), 0);
});

test("a reload follows a link that a deploy has turned, and finds new games", async (t) => {
  const folder = scratch(t, {
    "1/a/game.json": gameJson(),
    "2/a/game.json": gameJson({ room: { maxPlayers: 3 } }),
    "2/a/rules.lua": rulesThatSay(2),
    "2/b/game.json": { name: "second" },
  });
  symlinkSync("1", join(folder, "current"));
  const daemon = await startDaemon(t, { games: [join(folder, "current")] });
  const player = await joinRoom(t, daemon);
  symlinkSync("2", join(folder, "next"));
  renameSync(join(folder, "next"), join(folder, "current"));
  await rideOut([player], () => daemon.signal("SIGHUP"));
  assert.equal(await player.send("ask", {}), 2);
  assert.equal((await joinRoom(t, daemon, { game: "second" })).status, "connected");
});
