-- Random verbs, nested transactions and hooks that throw. The test keeps a ledger of its own, from
-- what the verbs answer, and holds the world to it after every step.
local k = require("tests.kit")

local KINDS = { "cod", "eel", "sea-salt", "rope" }
local RESOURCES = { "breath", "fury", "grit", "ward", "luck" }

-- The hooks write, move goods on, refuse and throw, but make and consume none.
local RULES = [[
  local function fickle(number)
    if number % 11 == 0 then error("hook threw") end
    if number % 7 == 0 then return { detail = "no" } end
  end
  game.checkCargoTransfer(function(world, context) return fickle(world.tick + context.item.data.serial) end)
  game.onCargoTransfer(function(world, context)
    if context.carrier then world:set(context.carrier, "tally", { count = world.tick }) end
    if context.to and math.random(4) == 1 then world:moveCargo({ from = context.to, to = world, count = 1 }) end
    if context.from and context.from.kind == "keg" and math.random(9) == 1 then world:destroy(context.from) end
    return fickle(math.random(30))
  end)
  game.factory("keg", function(world, entity)
    world:set(entity, "tally", { goal = math.random(9) })
    fickle(math.random(30))
  end)
  game.hook("spawn.respawn", function() return fickle(math.random(30)) and { cancel = true } end)
  game.timer("tide", function(world)
    for store in world:each("cargoStore") do world:moveCargo({ from = world, to = store, count = 1 }) end
    fickle(math.random(12))
  end)
]]

local function options(seed)
  local anyone = { players = true, tags = { "crew" } }
  return k.with({
    k.giver("net", 0, { targets = anyone, capacity = 5 }),
    k.taker("stall", 2, { targets = anyone, intervalSeconds = 0 }),
    k.giver("flotsam", 4, { store = "recovery" }),
  }, {
    seed = seed,
    rules = RULES,
    game = {
      start = "quay",
      spawning = { respawnSeconds = 0.05, maxEntities = 14 },
      character = { at = { 1, 0, 0 }, respawnSeconds = 0.05 },
      scenes = { quay = { spawns = { k.store("shed", 0, 4) } }, reef = { spawns = { k.store("wreck", 0) } } },
    },
  })
end

local function pick(list) return list[math.random(#list)] end

local function with_trait(world, trait, list)
  for entity in world:each(trait) do
    table.insert(list, entity)
  end
  return list
end

local function holders(world) return with_trait(world, "cargoStore", with_trait(world, "carrier", { world })) end
local function character(world) return pick(with_trait(world, "player", {})) end
local function cost() return { [pick(RESOURCES)] = math.random() * 9, [pick(RESOURCES)] = math.random(9) } end
local function key() return pick({ "haul", "brace" }) end

local function copy(map)
  local result = {}
  for name, value in pairs(map) do
    result[name] = value
  end
  return result
end

--- Each takes the world and the model: `goods` by serial number, and `serial`, the last one given.
local verbs = {
  function(world, model)
    local goods = {}
    for index = 1, math.random(4) do
      model.serial = model.serial + 1
      goods[index] = { cargo = pick(KINDS), data = { serial = model.serial } }
    end
    for _, good in ipairs(world:addCargo(pick(holders(world)), goods).items) do
      model.goods[good.data.serial] = good.cargo
    end
  end,
  function(world, model)
    local taken = world:removeCargo(pick(holders(world)), { count = math.random(3) })
    for _, good in ipairs(taken.items) do
      model.goods[good.data.serial] = nil
    end
  end,
  function(world) return world:moveCargo({ from = pick(holders(world)), to = pick(holders(world)) }) end,
  function(world)
    world:moveCargo({
      from = pick(holders(world)),
      to = pick(holders(world)),
      count = math.random(3),
      filter = { tags = { "fish" } },
      data = function(good) return math.random(9) > 1 and good.data or error("data threw") end,
    })
  end,
  function(world) world:returnCargo(pick(holders(world))) end,
  function(world) world:setCarryCapacity(character(world), math.random(0, 8)) end,
  function(world)
    local components = pick({ { cargoStore = { capacity = 3 } }, { carrier = { capacity = 3, mix = "one-kind" } } })
    local keg = world:spawn({
      kind = "keg",
      at = { math.random(4), 0, 0 },
      tags = { "respawn", "crew" },
      components = components,
    })
    if keg then world:set(keg, "owner", { entity = character(world) }) end
  end,
  function(world)
    world[pick({ "destroy", "despawn", "respawn" })](world, pick(with_trait(world, "owner", { "nothing" })))
  end,
  function(world) world:enterScene(pick({ "quay", "reef" })) end,
  function(world) k.stand(world, character(world), math.random(0, 6)) end,
  function(world) world:after(math.random() / 10, "tide") end,
  function(world)
    local change = { resource = pick(RESOURCES), amount = math.random(-20, 30) }
    world:changeResource(character(world), change)
  end,
  function(world) world:reserveCost(character(world), key(), cost()) end,
  function(world) world:reserveCost(character(world), key(), cost()) end,
  function(world) world[pick({ "commitCost", "refundCost" })](world, character(world), key()) end,
  function(world) world:cast(character(world), pick({ "shout", "mend", "gulp" })) end,
  function(world) world:cancelCast(character(world)) end,
  function(world)
    world:addStatModifier(character(world), "maxLuck", { source = "spell", flat = math.random(-25, 9), seconds = 0.1 })
  end,
  function(world) world:dealDamage(character(world), { amount = math.random(60) }) end,
  function(world)
    local price = math.random(5)
    if world:spendCoins(character(world), price) then world:addCoins(character(world), price) end
  end,
}

local function check_holds(entity)
  local sums = {}
  for _, hold in pairs(entity:get("reservations") or {}) do
    for name, amount in pairs(hold) do
      sums[name] = (sums[name] or 0) + amount
    end
  end
  for _, name in ipairs(RESOURCES) do
    k.about(entity:get(name).reserved, sums[name] or 0, 1e-9)
    assert(k.level(entity, name) >= 0)
  end
end

--- Answers the goods in sight. Those that wait for recovery, or in a scene that is away, are not.
local function check(room, model)
  local world, found, coins = room.world, {}, 0
  room:audit()
  for _, holder in ipairs(holders(world)) do
    for _, good in ipairs(world:readCargo(holder)) do
      expect({ found[good.data.serial], model.goods[good.data.serial] }, { nil, good.cargo })
      found[good.data.serial] = good.cargo
    end
  end
  for entity in world:each("player") do
    check_holds(entity)
    coins = coins + entity:get("wallet").coins
  end
  expect(coins, 20)
  return found
end

local function play(room, model, depth)
  local world, before, goods = room.world, room:hash(), copy(model.goods)
  local done
  if depth < 3 and math.random(5) == 1 then
    local failure
    done = world:transact(function()
      failure = select(
        2,
        pcall(function()
          for _ = 1, math.random(4) do
            play(room, model, depth + 1)
          end
        end)
      )
      assert(math.random(2) == 1)
    end)
    if failure then error(failure, 0) end
  else
    local passed, moved = pcall(pick(verbs), world, model)
    -- A transfer that a hook refused must leave no trace either.
    done = passed and not (moved and moved.count == 0)
  end
  model[done and "done" or "undone"] = model[done and "done" or "undone"] + 1
  if not done then
    model.goods = goods
    expect(room:hash(), before)
  end
  check(room, model)
end

--- Visits both scenes, and finds every good in one of them.
local function count_everything(room, model)
  local found = {}
  for _, scene in ipairs({ "quay", "reef" }) do
    room.world:enterScene(scene)
    room:tick(2)
    for serial, kind in pairs(check(room, model)) do
      found[serial] = kind
    end
  end
  expect(found, model.goods)
end

local function forgive_hooks(room)
  for _, message in ipairs(room:errors()) do
    k.says(message, "hook threw")
  end
end

for seed = 1, 6 do
  test("random play keeps the ledger, the holds and undone hashes right, with seed " .. seed, function()
    math.randomseed(seed)
    local model = { goods = {}, serial = 0, done = 0, undone = 0 }
    local room = open(options(seed))
    local players = { room:join("mia"), room:join("noa") }
    room.world:addCoins(players[1].character, 20)
    for step = 1, 300 do
      play(room, model, 0)
      room:tick(math.random(0, 2))
      if step % 40 == 0 then
        local player = pick(players)
        player[pick({ "disconnect", "leave" })](player)
        player:reconnect()
      end
      if step % 100 == 0 then
        room:checkpoint()
        forgive_hooks(room)
        room:crash()
        room = open(options(seed))
        players = { room:join("mia"), room:join("noa") }
      end
      check(room, model)
    end
    forgive_hooks(room)
    room:close()
    local still = options(seed)
    still.rules = 'game.timer("tide", function() end)'
    room = open(still)
    for _, id in ipairs({ "mia", "noa" }) do
      room:join(id)
    end
    count_everything(room, model)
    assert(model.done > 200 and model.undone > 40 and next(model.goods), "the play was too thin to show anything")
  end)
end
