import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { root, run, scratch, writeFiles } from "../live/harness.mjs";

const game = {
  name: "forge",
  traits: {
    anvil: { fields: { heat: 0, "last smith": "" } },
    'odd "name"': { fields: {} },
    secret: { fields: { word: "" }, stream: "none" },
  },
  resources: [{ name: "mana", maximum: 10 }],
  abilities: { spark: { cost: { mana: 1 } } },
  inputs: { strike: "press", guard: "hold" },
  commands: { buy: { fields: { count: 1 } } },
  carrying: { kinds: [{ name: "iron" }] },
};

async function withTypes(folder) {
  const { code, stderr } = await run(["types", folder]);
  assert.equal(code, 0, stderr);
  return folder;
}

/** The projects that people start from, each copied so that its types are written elsewhere. */
function examples(t) {
  return Promise.all(
    ["templates/starter", "games/tycoon", "games/arena"].map((source) => {
      const folder = join(scratch(t), basename(source));
      cpSync(join(root, source), folder, { recursive: true });
      return withTypes(folder);
    }),
  );
}

/** Parsing TypeScript's own libraries is most of a check, so it is done once. */
const parsed = new Map();

/** What TypeScript says of the folder under its own jsconfig.json, the generated file included. */
function typescriptProblems(folder, stricter = {}) {
  const path = join(folder, "jsconfig.json");
  const { config } = ts.readConfigFile(path, ts.sys.readFile);
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, folder, undefined, path);
  const host = ts.createCompilerHost(options);
  const parse = host.getSourceFile;
  host.getSourceFile = (name, ...rest) => parsed.get(name) ?? parsed.set(name, parse(name, ...rest)).get(name);
  const program = ts.createProgram(fileNames, { ...options, ...stricter, skipLibCheck: false }, host);
  return fileNames
    .filter((name) => !name.includes("/types/roomkeep/"))
    .map((name) => program.getSourceFile(name))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .map(({ file, start, messageText }) => ({
      place: `${relative(folder, file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}`,
      message: ts.flattenDiagnosticMessageText(messageText, " "),
    }));
}

function luaProblems(t, folder) {
  const output = scratch(t);
  const found = join(output, "found.json");
  const flags = [`--check=${folder}`, "--check_format=json", `--check_out_path=${found}`];
  spawnSync("lua-language-server", [...flags, `--logpath=${output}`, `--metapath=${output}/meta`]);
  return Object.entries(JSON.parse(readFileSync(found, "utf8"))).flatMap(([uri, problems]) =>
    problems.map(({ range, message }) => ({
      place: `${relative(folder, fileURLToPath(uri))}:${range.start.line + 1}`,
      message: message.split("\n")[0],
    })),
  );
}

/** Exactly the lines that end with "wrong" must be flagged. */
function assertFlagged(problems, name, source) {
  const wrong = source.split("\n").flatMap((line, index) => (line.endsWith("wrong") ? `${name}:${index + 1}` : []));
  assert.deepEqual(new Set(problems.map(({ place }) => place)), new Set(wrong), JSON.stringify(problems, null, 1));
}

test("TypeScript flags a misspelt name in a page, and nothing else", async (t) => {
  const source = `import { connect } from "../../roomkeep/index.js";
const room = await connect("ws://127.0.0.1");
room.character.get("anvil")?.heat.toFixed();
room.character.get("mana")?.reserved.toFixed();
room.character.get("anvl"); // wrong
room.character.get("anvil")?.haet; // wrong
room.character.get("manna"); // wrong
room.character.get("secret"); // wrong
room.character.get("carrier")?.items.some((good) => good.cargo === "iron");
room.character.get("carrier")?.items.some((good) => good.cargo === "irn"); // wrong
room.hold("guard", true);
room.hold("strike", true); // wrong
room.press("strike");
room.cast("spark");
room.cast("sprak"); // wrong
room.send("buy", { count: 2 });
room.send("buy", { count: "2" }); // wrong
room.send("bye"); // wrong
room.on("cast.refused", (event) => event.caster.pose().x + event.reason.length);
room.on("cast.refused", (event) => event.castor); // wrong
room.on("our.own.topic", () => {});`;
  const folder = await withTypes(scratch(t, { "game.json": game, "web/main.js": source }));
  assertFlagged(typescriptProblems(folder), "web/main.js", source);
});

test("the example pages are well typed", async (t) => {
  for (const folder of await examples(t)) assert.deepEqual(typescriptProblems(folder, { strict: true }), []);
});

const skip = spawnSync("lua-language-server", ["--version"]).error && "lua-language-server is not installed";

test("LuaLS flags a misspelt name in the rules, and nothing else", { skip }, async (t) => {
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

test("the example rules are well typed", { skip }, async (t) => {
  for (const folder of await examples(t)) assert.deepEqual(luaProblems(t, folder), []);
});

test("types follow game.json while the rules are broken, and keep an editor's own settings", async (t) => {
  const folder = await withTypes(scratch(t, { "game.json": game, "rules.lua": "if", ".luarc.json": "{}" }));
  writeFiles(folder, { "game.json": { ...game, carrying: { kinds: [{ name: "steel" }] } } });
  await withTypes(folder);
  for (const file of ["game.lua", "game.d.ts", "game.schema.json"]) {
    const text = readFileSync(join(folder, "types", file), "utf8");
    assert.deepEqual([text.includes('"steel"'), text.includes('"iron"')], [true, false], file);
  }
  assert.equal(readFileSync(join(folder, ".luarc.json"), "utf8"), "{}");
});

test("a game that does not load gets check's message and no types", async (t) => {
  const { code, stderr } = await run(["types", scratch(t, { "game.json": { nmae: "forge" } })]);
  assert.equal(code, 1);
  assert.match(stderr, /game\.json:2:3: .*Did you mean "name"\?/);
});
