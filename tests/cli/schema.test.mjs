import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import Ajv from "ajv";
import { root, run, scratch } from "../live/harness.mjs";

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const compile = (schema) => new Ajv({ strict: true }).compile(schema);
const games = ["server/tools/new/template", ...readdirSync(join(root, "games")).map((name) => `games/${name}`)];

async function schemasOf(t, game) {
  const folder = scratch(t, { "game.json": game });
  assert.equal((await run(["types", folder])).code, 0);
  return { game: readJson(folder, "types/game.schema.json"), mod: readJson(folder, "types/mod.schema.json") };
}

function* paths(value, path = []) {
  if (path.length > 0) yield path;
  if (value && typeof value === "object")
    for (const key of Object.keys(value)) yield* paths(value[key], [...path, key]);
}

function withValue(document, path, change) {
  const copy = structuredClone(document);
  const parent = path.slice(0, -1).reduce((value, key) => value[key], copy);
  parent[path.at(-1)] = change(parent[path.at(-1)]);
  return copy;
}

/** Mistakes that a schema can see: another type, a number out of range, an unknown key. */
const mistakes = [
  (value) => (typeof value === "boolean" ? 1 : true),
  (value) => (typeof value === "number" ? -value - 0.5 : [7]),
  (value) => (value?.constructor === Object ? { ...value, surplus: 1 } : { surplus: 1 }),
];

/** A trait's fields change the schema itself, and what a hook can match or set depends on its name. */
const dependsOnTheGame = ([list, , key]) =>
  (list === "traits" && key === "fields") || (list === "hooks" && ["match", "set"].includes(key));

test("the schemas in schema/ are those that the loader's shapes give", async (t) => {
  const { game, mod } = await schemasOf(t, { name: "bare" });
  assert.deepEqual(readJson(root, "schema/game.schema.json"), game, "run make schema");
  assert.deepEqual(readJson(root, "schema/mod.schema.json"), mod, "run make schema");
});

test("the general schema accepts every example game", () => {
  const validate = compile(readJson(root, "schema/game.schema.json"));
  for (const game of games) assert.ok(validate(readJson(root, game, "game.json")), JSON.stringify(validate.errors));
});

test("check and the schema agree on a mistake at every place of every example game", async (t) => {
  const shapeProblem = / must be | has no key | needs "/;
  for (const source of games) {
    const game = readJson(root, source, "game.json");
    const validate = compile((await schemasOf(t, game)).game);
    const cases = [...paths(game)]
      .map((path, index) => ({ path, document: withValue(game, path, mistakes[index % mistakes.length]) }))
      .filter(({ path }) => !dependsOnTheGame(path));
    const cwd = scratch(t, Object.fromEntries(cases.map(({ document }, index) => [`${index}/game.json`, document])));
    const { stdout, stderr } = await run(["check", ...cases.keys()].map(String), { cwd });
    const counts = [...stdout.matchAll(/: (\d+) errors?, (\d+)/g)].map((match) => Number(match[1]) + Number(match[2]));
    const lines = stderr.split("\n");
    assert.equal(counts.length, cases.length);
    for (const [index, { path, document }] of cases.entries()) {
      const found = lines.splice(0, counts[index]);
      const agrees = validate(document) ? !found.some((line) => shapeProblem.test(line)) : found.length > 0;
      assert.ok(agrees, `${source} at ${path.join(".")}: ${found} ${JSON.stringify(validate.errors)}`);
    }
  }
});

test("the manual names every key of game.json", () => {
  const manual = ["game-json.md", "view.md"].map((page) => readFileSync(join(root, "docs", page), "utf8")).join("");
  const code = new Set(manual.match(/`[^`\n]+`/g).flatMap((span) => span.match(/[$\w]+/g)));
  const keys = [...paths(readJson(root, "schema/game.schema.json"))].filter((path) => path.at(-2) === "properties");
  assert.deepEqual(
    keys.map((path) => path.at(-1)).filter((key) => !code.has(key)),
    [],
  );
});

test("the mod schema tells a mod from a misspelt one", () => {
  const validate = compile(readJson(root, "schema/mod.schema.json"));
  assert.equal(validate({ id: "night", spawns: { remove: ["sun"] } }), true);
  assert.equal(validate({ id: "night", spawns: { delete: ["sun"] } }), false);
});
