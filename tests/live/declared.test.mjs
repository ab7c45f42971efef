// Replies and events whose shapes game.json declares: a page gets what its types promise.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, joinRoom, run, scratch, startDaemon } from "./harness.mjs";

const game = {
  name: "forge",
  commands: {
    buy: { fields: { reply: null }, reply: { level: 1, note: "" } },
    ring: { fields: { reply: null }, reply: false },
    tell: { fields: { verb: "", topic: "forged", payload: null } },
  },
  events: { forged: { fields: { blade: "plain", heat: 0, marks: [], smith: null } } },
};

const rules = `
game.command("buy", function(world, character, payload)
  world:set(character, "transform", { x = character:get("transform").x + 1 })
  return payload.reply
end)
game.command("ring", function(_, _, payload) return payload.reply end)
game.command("tell", function(world, _, given) world[given.verb](world, given.topic, given.payload) end)`;

async function openForge(t) {
  const daemon = await startDaemon(t, { games: [scratch(t, { "game.json": game, "rules.lua": rules })], flags: ["--dev"] });
  return joinRoom(t, daemon, { game: "forge", predict: false });
}

test("a declared reply gets its defaults, and one that does not fit undoes its command", async (t) => {
  const room = await openForge(t);
  assert.deepEqual(await room.send("buy", { reply: { level: 3 } }), { level: 3, note: "" });
  assert.deepEqual(await room.send("buy"), { level: 1, note: "" });
  await assert.rejects(room.send("buy", { reply: { levl: 3 } }), /levl.*Did you mean "level"/);
  await assert.rejects(room.send("buy", { reply: { level: "3" } }), /level.*number/);
  assert.deepEqual([await room.send("ring"), await room.send("ring", { reply: true })], [false, true]);
  await assert.rejects(room.send("ring", { reply: 1 }), /reply/);
  assert.equal(room.character.get("transform").x, 2);
});

test("a declared event or notice gets its defaults, and one that does not fit is never sent", async (t) => {
  const room = await openForge(t);
  const heard = [];
  for (const topic of ["forged", "free"]) room.on(topic, (event) => heard.push(event));
  const whole = { blade: "épée", heat: 0.1 + 0.2, marks: [1, { deep: true }], smith: room.character };
  for (const verb of ["emit", "notify"]) {
    await assert.rejects(room.send("tell", { verb, payload: { blade: 7 } }), /blade/);
    await room.send("tell", { verb });
    await room.send("tell", { verb, payload: whole });
    await room.send("tell", { verb, topic: "free", payload: { blade: 7 } });
    await eventually("the events", () => heard.length >= 3);
    const [{ smith, ...plain }, ...rest] = heard.splice(0);
    assert.deepEqual([smith ?? null, plain, ...rest], [null, { blade: "plain", heat: 0, marks: [] }, whole, { blade: 7 }]);
  }
});

test("an event of the engine cannot be declared again", async (t) => {
  const { code, stderr } = await run(["check", scratch(t, { "game.json": { ...game, events: { "cargo.moved": {} } } })]);
  assert.equal(code, 1);
  assert.match(stderr, /game\.json:\d+:\d+: .*"cargo\.moved" is the engine's own/);
});
