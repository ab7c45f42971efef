// What a creator's editor says of her rules. Debian has no lua-language-server, so `make test-editor` runs this.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { assertFlagged, examples, game, withTypes } from "../cli/declarations.mjs";
import { scratch } from "../live/harness.mjs";

function luaProblems(t, folder) {
  const output = scratch(t);
  const found = join(output, "found.json");
  const flags = [`--check=${folder}`, "--check_format=json", `--check_out_path=${found}`];
  const { error } = spawnSync("lua-language-server", [...flags, `--logpath=${output}`, `--metapath=${output}/meta`]);
  assert.ifError(error);
  return Object.entries(JSON.parse(readFileSync(found, "utf8"))).flatMap(([uri, problems]) =>
    problems.map(({ range, message }) => ({
      place: `${relative(folder, fileURLToPath(uri))}:${range.start.line + 1}`,
      message: message.split("\n")[0],
    })),
  );
}

test("LuaLS flags a misspelt name in the rules, and nothing else", async (t) => {
  const source = `game.command("buy", function(world, character, payload)
  world:addCargo(character, { cargo = "iron" })
  world:addCargo(character, { cargo = "irn" }) -- wrong
  world:countCargo(character, { cargo = { "irn" } }) -- wrong
  world:changeResource(character, { resource = "mana", amount = payload.count })
  world:changeResource(character, { resource = "manna", amount = 1 }) -- wrong
  world:checkCost(character, { mana = 1 })
  world:set(character, "anvil", { heat = character:get("anvil").heat + 1 })
  world:set(character, "anvl", {}) -- wrong
  print(character:get("anvl")) -- wrong
  print(character:get("anvil").haet) -- wrong
  world:cast(character, "sprak") -- wrong
  world:addCoin(character, 1) -- wrong
  for anvil in world:each("anvil", "secret") do print(anvil.id, world:input(character).strike) end
end)
game.command("bye", function() end) -- wrong
game.on("player.joined", function(world, event) world:addCoins(event.character, 1) end)
game.on("player.left", function(_, event) print(event.charactr) end) -- wrong
game.onCargoTransfer(function(_, move) print(move.to:get("anvil").haet) end) -- wrong
game.on("our.own.topic", function(_, event) print(event.anything) end)`;
  const folder = await withTypes(scratch(t, { "game.json": game, "rules.lua": source }));
  assertFlagged(luaProblems(t, folder), "rules.lua", source);
});

test("the example rules are well typed", async (t) => {
  for (const folder of await examples(t)) assert.deepEqual(luaProblems(t, folder), []);
});
