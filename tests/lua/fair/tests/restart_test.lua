-- Random play with a close and a reopening ends as the same play does without one. The play leaves out
-- what a restart is documented to end: timed modifiers, unsaved traits, and stacks on what is no player's.
local Dice = require("tests.dice")

local MOVES = 60
local TRAITS = {
  "transform", "velocity", "walker", "health", "dead", "pep", "stats", "cooldowns",
  "wallet", "cargoStore", "carrier", "memo", "owner",
}

local function stall(id, at, tags)
  local station = { direction = at[1] and at[1] > 0 and "to-store" or "to-carrier", intervalSeconds = 0.3 }
  return { kind = "stall", id = id, at = at, tags = tags, components = { cargoStation = station, wallet = {} } }
end

local function clownAt(at, id, tags) return { kind = "clown", id = id, archetype = "clown", at = at, tags = tags } end

local health = { maximum = 30, regen = 2, regenDelaySeconds = 2 }
local clown = { health = health, resources = { "pep" }, walker = {}, paint = 1 }
local game = {
  start = "day",
  archetypes = { clown = { components = clown } },
  spawns = {
    stall("sweets", { -6, 0, 0 }),
    clownAt({ zone = "ring" }, "bobo", { "respawn" }),
    clownAt({ entity = "bobo", offset = { 1, 0, 0 } }, "pipo", { "respawn" }),
  },
  scenes = {
    day = { spawns = { stall("prizes", { 6, 0, 0 }) } },
    night = { spawns = { stall("lanterns", { 6, 0, 0 }), clownAt({ zone = "ring" }) } },
  },
}

local function all(world, trait)
  local found = {}
  for entity in world:each(trait) do
    table.insert(found, entity)
  end
  return found
end

local moves = {
  function(world, dice, one) world:dealDamage(one, { amount = dice:roll(4) * 15 }) end,
  function(world, dice, one) world:changeResource(one, { resource = "pep", amount = -dice:roll(20) }) end,
  function(world, _, one) world:cast(one, "juggle") end,
  function(world, dice, one) world:set(one, "transform", { x = 0, z = dice:pick({ 0, -10 }) }) end,
  function(world, dice, one) world:set(one, "transform", { x = dice:pick({ -6, 6 }), z = 0 }) end,
  function(world, dice, one, other) world:set(one, "memo", { count = dice:roll(9), about = other }) end,
  function(world, dice, one) world:set(one, "paint", dice:roll(9)) end,
  function(world, _, one, other) world:set(one, "owner", { entity = other }) end,
  function(world, dice, one) world:addStatModifier(one, "maxPep", { source = "cake", flat = dice:roll(9) }) end,
  function(world, dice) world:spawn(clownAt({ zone = "ring" }, nil, dice:pick({ { "respawn" }, {} }))) end,
  function(world, dice) world:after(dice:roll(30) / 10, "repay", { coins = dice:roll(9) }) end,
  function(world) world:spawn({ kind = "mime", at = { -3, 0, 3 }, components = { health = {} } }) end,
  function(world, dice) world:enterScene(dice:pick({ "day", "night" })) end,
  function(world, dice, one)
    if not one:has("player") then world:walkTo(one, { dice:roll(20) - 10, 0, dice:roll(20) - 10 }) end
  end,
}

--- Handles as text, since those of two rooms are never equal.
local function plain(value)
  if type(value) == "userdata" then return tostring(value) .. (value.alive and "" or " (gone)") end
  if type(value) ~= "table" then return value end
  local result = {}
  for key, item in pairs(value) do
    result[key] = plain(item)
  end
  return result
end

local function survey(world)
  local state = { tick = world.tick, now = (world.now * 1000 + 0.5) // 1, scene = world.scene }
  state.books, state.recovery = world:get("books"), world:readRecovery()
  for entity in world:each("transform") do
    local seen = { kind = entity.kind, paint = entity:get("paint") }
    for _, trait in ipairs(TRAITS) do
      seen[trait] = plain(entity:get(trait))
    end
    state[entity.id] = seen
  end
  return state
end

--- Both runs see the players off and back at the same move. Returns the state after each later move.
local function run(seed, id, restarts)
  local dice, states = Dice.new(seed), {}
  local room = open({ id = id, game = game, seed = seed, now = 1000 })
  local players = { room:join(id .. "-ida"), room:join(id .. "-joe") }
  local pause = dice:roll(MOVES - 10)
  for move = 1, MOVES do
    local living = all(room.world, "health")
    dice:pick(moves)(room.world, dice, dice:pick(living), dice:pick(living))
    room:tick(dice:roll(3))
    if move == pause then
      for _, player in ipairs(players) do
        player:leave()
      end
      if restarts then
        local now = room.world.now
        room:close()
        room = open({ id = id, game = game, seed = seed + 1, now = now })
      end
      players = { room:join(id .. "-ida"), room:join(id .. "-joe") }
    end
    if move >= pause then table.insert(states, survey(room.world)) end
  end
  table.insert(states, room.world:random())
  return states
end

Dice.each("a close and a reopening change nothing", function(seed)
  local steady, restarted = run(seed, "steady", false), run(seed, "restarted", true)
  for index, state in ipairs(steady) do
    expect(restarted[index], state)
  end
end)
