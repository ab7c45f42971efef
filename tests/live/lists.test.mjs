import assert from "node:assert/strict";
import test from "node:test";
import { eventually, joinRoom, scratch, startDaemon } from "./harness.mjs";

const game = {
  name: "orchard",
  traits: { shelf: { fields: { any: null, nested: {}, names: [] } } },
  commands: { fill: { durable: true }, plain: { durable: true }, read: {}, echo: { fields: { value: null } } },
};

const rules = `
game.command("plain", function(world, character)
  world:set(character, "shelf", { any = {}, nested = { list = {}, map = {} } })
end)
game.command("fill", function(world, character)
  world:set(character, "shelf", { any = table.list(), nested = { list = table.list({}), map = {} } })
  world:emit("filled", { list = table.list(), map = {} })
end)
game.on("filled", function(world, event) world:notify("heard", event) end)
game.command("read", function(world, character)
  local emptied = table.list({ 1 })
  table.remove(emptied)
  assert(getmetatable(emptied) == nil and next(emptied) == nil)
  return { shelf = character:get("shelf"), goods = world:readCargo(character), emptied = emptied }
end)
game.command("echo", function(_, _, payload) return payload.value end)`;

const shelf = { any: [], nested: { list: [], map: {} }, names: [] };

test("an empty list stays a list through replies, events, traits and saves", async (t) => {
  const daemon = await startDaemon(t, { games: [scratch(t, { "game.json": game, "rules.lua": rules })] });
  const room = await joinRoom(t, daemon);
  const heard = [];
  room.on("heard", (event) => heard.push(event));
  assert.deepEqual(await room.send("echo", { value: [[], {}] }), [[], {}]);
  assert.deepEqual(await room.send("echo", { value: [] }), []);
  await room.send("plain", {});
  assert.deepEqual(room.character.get("shelf").nested, { list: {}, map: {} });
  await room.send("fill", {});
  await eventually("the notice", () => heard.length);
  assert.deepEqual(heard, [{ list: [], map: {} }]);
  assert.deepEqual(room.character.get("shelf"), shelf);

  await room.leave();
  await daemon.stop();
  await daemon.start();
  const later = await joinRoom(t, daemon, { token: room.token });
  assert.deepEqual(await later.send("read", {}), { shelf, goods: [], emptied: [] });
});
