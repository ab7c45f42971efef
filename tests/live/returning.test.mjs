// What a player finds when she comes back, through the real daemon.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, joinRoom, rideOut, run, scratch, startDaemon, writeFiles } from "./harness.mjs";

const game = {
  name: "stable",
  room: { reconnectSeconds: 1 },
  traits: { feed: { fields: { oats: 0 }, stream: "owner" }, roll: { fields: { names: [] } } },
  commands: { buy: { durable: true }, feed: {}, ask: { durable: true } },
};

const rules = `
game.command("buy", function(world, character)
  local components = { owner = { entity = character }, feed = {} }
  return world:spawn({ id = "pony", kind = "pony", at = { 1, 0, 0 }, components = components })
end)
game.command("feed", function(world) world:set("pony", "feed", { oats = world:find("pony"):get("feed").oats + 1 }) end)
game.command("ask", function(world) return { now = world.now, roll = world:get("roll").names } end)
for _, what in ipairs({ "joined", "left" }) do
  game.on("player." .. what, function(world, event)
    local names = world:has("roll") and world:get("roll").names or {}
    table.insert(names, event.character:get("player").name .. " " .. what)
    world:set(world, "roll", { names = names })
  end)
end`;

async function startStable(t, flags = []) {
  const folder = scratch(t, { "game.json": game, "rules.lua": rules });
  const daemon = await startDaemon(t, { games: [folder], flags, admin: true });
  return { folder, daemon, enter: (options) => joinRoom(t, daemon, { game: "stable", ...options }) };
}

test("an owner who comes back is sent what is hers, and other pages see her again", async (t) => {
  const { enter } = await startStable(t);
  const [ben, first] = [await enter({ name: "Ben" }), await enter({ name: "Ann" })];
  const pony = (await first.send("buy")).id;
  const { id } = first.character;
  await first.leave();
  await eventually("her going", () => !ben.find(id));
  await ben.send("feed");
  const ann = await enter({ name: "Ann", token: first.token });
  assert.equal(ann.character.id, id);
  await eventually("her pony's oats", () => ann.find(pony)?.get("feed")?.oats === 1);
  await ben.send("feed");
  await eventually("more oats", () => ann.find(pony).get("feed").oats === 2);
  assert.equal(ben.find(id).get("player").name, "Ann");
  assert.equal(ben.find(pony).get("feed"), undefined);
});

test("a player whom a deploy lost leaves, one who resumes does not, and it all replays", async (t) => {
  const recordings = join(scratch(t), "recordings");
  const { daemon, enter } = await startStable(t, ["--record", recordings]);
  const [ann, ben] = [await enter({ name: "Ann" }), await enter({ name: "Ben" })];
  await rideOut([ann], async () => {
    await daemon.stop();
    ben.leave().catch(() => {});
    await eventually("Ben giving up", () => ben.status === "closed");
    await daemon.start();
  });
  const { roll, now } = await eventually("the wait for Ben ending", async () => {
    const reply = await ann.send("ask");
    return reply.roll.length > 2 && reply;
  });
  assert.deepEqual(roll, ["Ann joined", "Ben joined", "Ben left"]);
  assert.ok(Math.abs(now - Date.now() / 1000) < 60, `world.now was ${now}`);

  // A host that stands still skips ticks, so the room sets its date again.
  const stalled = Date.now() / 1000;
  daemon.signal("SIGSTOP");
  await eventually("a second passing", () => Date.now() / 1000 > stalled + 1);
  daemon.signal("SIGCONT");
  assert.ok((await ann.send("ask")).now > stalled + 0.5);
  await ann.leave();
  await daemon.stop();
  const last = join(recordings, readdirSync(recordings).sort().at(-1));
  const { code, stdout, stderr } = await run(["replay", last, "--events"]);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^\d+ date \{"now":/m);
});

test("an older host turns a newer player away, and keeps neither her nor the empty room", async (t) => {
  const { folder, daemon, enter } = await startStable(t, ["--empty-seconds", "600"]);
  const restartAt = (version) => (writeFiles(folder, { "game.json": { ...game, version } }), daemon.restart());
  await restartAt(2);
  const ann = await enter({ name: "Ann" });
  await ann.leave();
  await restartAt(1);
  const joining = enter({ name: "Ann", token: ann.token, room: "paddock" });
  await eventually("the refusal", () => /is left to a newer host: version 2/.test(daemon.log));
  await eventually("the room closing", async () => (await daemon.metric("roomkeep_rooms")) === 0);
  assert.ok((await daemon.metric('roomkeep_closes_total{reason="try-again"}')) > 0);
  await restartAt(2);
  assert.equal((await joining).playerId, ann.playerId);
});
