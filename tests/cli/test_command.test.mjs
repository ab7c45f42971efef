import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { run, scratch } from "../live/harness.mjs";

const GAME = { name: "pond", traits: { score: { fields: { points: 0 } } } };
const THREE_TICKS = 'test("plays", function() open():tick(3) end)';

const gameWith = (t, files) => scratch(t, { "game.json": GAME, ...files });
const runSource = (t, source, files) =>
  run(["test", gameWith(t, { "tests/a_test.lua": source, ...files })]);

test("it prints TAP in the order of the files, and then the count", async (t) => {
  const game = gameWith(t, {
    "tests/b_test.lua": 'test("two # SKIP\\nok 9", function() print("seen\\nok 8") end)',
    "tests/a_test.lua": 'test("one", function() expect({ 1, { a = 2.0 } }, { 1, { a = 2 } }) end)',
    "tests/helper.lua": 'error("not a test file")',
  });
  assert.deepEqual(await run(["test", game]), {
    code: 0,
    stderr: "",
    stdout: `TAP version 13
# tests/a_test.lua
ok 1 - one
# tests/b_test.lua
ok 2 - two \\# SKIP ok 9
#   seen
#   ok 8
1..2
2 passed, 0 failed
`,
  });
});

test("a failed expect says where the values differ, and the lines that led there", async (t) => {
  const { code, stdout } = await runSource(
    t,
    `local function check(sum) expect({ sums = { sum }, extra = true }, { sums = { 0.3 }, name = "x" }) end
     test("adds", function()
       check(0.1 + 0.2)
     end)
     test("goes on", function() expect(nil, false) end)`,
  );
  assert.equal(code, 1);
  for (const part of [
    "not ok 1 - adds\n#   tests/a_test.lua:1: the tables differ",
    'at .name: expected "x", got nil',
    "at .sums[1]: expected 0.3, got 0.30000000000000004",
    "at .extra: expected nil, got true",
    "at tests/a_test.lua:3",
    "tests/a_test.lua:5: expected false, got nil",
    "0 passed, 2 failed",
  ]) {
    assert.ok(stdout.includes(part), `${part} is not in:\n${stdout}`);
  }
});

test("a script's error that the test did not read fails it, even in a closed room", async (t) => {
  const { stdout } = await runSource(
    t,
    `test("unread", function() local room = open() room:tick() room:close() end)
     test("read", function() local room = open() room:tick() expect(#room:errors(), 1) end)`,
    { "rules.lua": '\ngame.system{ name = "leak", run = function() error("drip") end }' },
  );
  assert.match(stdout, /not ok 1 - unread\n.*room:errors\(\).*\n#\s+rules\.lua:2: drip.*\nok 2/);
});

test("a file that does not load is one failure, and the others run", async (t) => {
  const { code, stdout } = await runSource(t, `${THREE_TICKS}\nlocal = 1`, {
    "tests/b_test.lua": THREE_TICKS,
  });
  assert.equal(code, 1);
  assert.match(stdout, /not ok 1 - tests\/a_test.lua\n# {3}tests\/a_test.lua:2: [^]*1 passed, 1 f/);
});

test("files are named from the game, its tests or anywhere, and --only picks by name", async (t) => {
  const game = gameWith(t, {
    "tests/a_test.lua": `${THREE_TICKS} test("breaks", error)`,
    "tests/b_test.lua": 'test("plays badly", error)',
  });
  const names = ["tests/a_test.lua", "a_test.lua", join(game, "tests/a_test.lua")];
  const { code, stdout } = await run(["test", game, ...names, "--only", "plays"]);
  assert.deepEqual([code, stdout.split("\n").at(-2)], [0, "3 passed, 0 failed"]);
});

test("nothing to run is a failure with a reason, and no game is wrong usage", async (t) => {
  const tested = gameWith(t, { "tests/a_test.lua": THREE_TICKS });
  for (const [args, code, reason] of [
    [[], 2, /GAME_DIR/],
    [[join(tested, "none")], 1, /no such folder/],
    [[gameWith(t, {})], 1, /has no tests/],
    [[tested, "z_test.lua"], 1, /z_test\.lua/],
    [[tested, "--only", "swims"], 1, /"swims"/],
    [[gameWith(t, { "rules.lua": "end" })], 1, /^rules\.lua:1:1: /],
  ]) {
    const result = await run(["test", ...args]);
    assert.equal(result.code, code);
    assert.match(result.stderr, reason);
  }
});

test("a misuse of the test API throws, and harms nothing", async (t) => {
  const { stdout } = await runSource(
    t,
    `local earlier, her
     local function fails(part, ...) assert(select(2, pcall(...)):find(part, 1, true), part) end
     test("first", function()
       earlier = open()
       her = earlier:join("mia")
       fails("open already", open)
       fails('"mode"', open, { mdoe = "deployed" })
       fails("colon", earlier.tick)
       fails("jump", her.press, her, "jump")
       assert(select(2, earlier.world:transact(function() earlier:tick() end)):find("only verbs"))
       her:disconnect()
       fails("not connected", her.hold, her, "move", {})
       local other = open({ id = "other" })
       other:crash()
       fails("closed", other.tick, other)
       fails("closed", other.world.random, other.world)
     end)
     test("second", function()
       fails("earlier test", earlier.errors, earlier)
       fails("earlier test", her.leave, her)
       expect({ her.character.alive, her.character:get("wallet") }, { false })
       expect(open():events("room.opened"), { { restored = false } })
     end)`,
  );
  assert.match(stdout, /\n2 passed, 0 failed/);
});

const counting = (declare, name) => `${declare}
  game.system{ name = "count", run = function(world)
    ${name} = ${name} + 1
    world:set(world, "score", { points = ${name} })
  end }`;

for (const [where, declare, name, told] of [
  ["a local", "local ticks = 0", "ticks", 'the local "ticks" of rules.lua'],
  ["a global's table", "STATE = { ticks = 0 }", "STATE.ticks", 'the global "STATE"'],
  ["a module", 'local store = require("store")', "store.ticks", 'the local "store" of rules.lua'],
]) {
  test(`rules that keep state in ${where} fail, and the variable is named`, async (t) => {
    const { code, stdout } = await runSource(t, THREE_TICKS, {
      "rules.lua": counting(declare, name),
      "store.lua": "return { ticks = 0 }",
    });
    assert.equal(code, 1);
    assert.ok(stdout.includes(told) && stdout.includes("differs at tick 2"), stdout);
  });
}

test("a cache that changes nothing in play is no state", async (t) => {
  const { code, stdout } = await runSource(t, THREE_TICKS, {
    "rules.lua": `local squares = {}
      game.system{ name = "square", run = function(world)
        squares[world.tick] = squares[world.tick] or world.tick ^ 2
        world:set(world, "score", { points = squares[world.tick] })
      end }`,
  });
  assert.equal(code, 0);
  assert.doesNotMatch(stdout, /variable/);
});

test("state in rules that a test wrote for itself is only a warning", async (t) => {
  const rules = counting("local ticks = 0", "ticks");
  const { code, stdout } = await runSource(
    t,
    `test("counts", function() open({ rules = [[${rules}]] }):tick(3) end)`,
  );
  assert.equal(code, 0);
  assert.match(stdout, /ok 1 - counts\n# {3}warning: the rules keep state/);
});
