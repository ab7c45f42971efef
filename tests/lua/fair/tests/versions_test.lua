-- Random play, under random edits of the game that are opened in random order, conserves goods and coins.
local Dice = require("tests.dice")

local PLAYERS = { "ida", "joe" }
local STALLS, VERSIONS, OPENINGS = 6, 8, 14

local function copy(value)
  if type(value) ~= "table" then return value end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item)
  end
  return result
end

--- Two stalls are the project's, and two are in each scene. One of each two has no id at first.
local function firstVersion()
  local version = { stalls = {}, scenes = { { name = "day", was = {} }, { name = "night", was = {} } } }
  for index = 1, STALLS do
    version.stalls[index] =
      { id = index % 2 == 1 and "stall" .. index or nil, was = {}, x = index, capacity = 20, scene = (index - 1) // 2 }
  end
  return version
end

local function rename(thing, field, name)
  table.insert(thing.was, thing[field])
  thing[field] = name
end

local edits = {
  function(_, stall, _, fresh) rename(stall, "id", fresh) end,
  function(_, stall, _, fresh) rename(stall, "id", fresh) end,
  function(_, _, scene, fresh) rename(scene, "name", fresh) end,
  function(_, stall) stall.removed = not stall.removed end,
  function(_, _, scene) scene.removed = not scene.removed end,
  function(_, stall) stall.capacity = stall.capacity == 20 and 2 or 20 end,
  function(_, stall) stall.noStore = not stall.noStore end,
  function(_, stall) stall.noWallet = not stall.noWallet end,
  function(version) version.noRibbon = not version.noRibbon end,
  function(version) version.noRules = not version.noRules end,
  function(version) version.noWorld = not version.noWorld end,
  function(version) version.tickRate = version.tickRate == 5 and 10 or 5 end,
}

local function history(dice)
  local versions = { firstVersion() }
  for number = 2, VERSIONS do
    local version = copy(versions[number - 1])
    version.noWorld = nil
    for turn = 1, 3 do
      dice:pick(edits)(version, dice:pick(version.stalls), dice:pick(version.scenes), ("v%d-%d"):format(number, turn))
    end
    versions[number] = version
  end
  return versions
end

local function optionsOf(version)
  local game = { spawns = {}, scenes = {}, room = { saveWorld = not version.noWorld, tickRate = version.tickRate } }
  for _, scene in ipairs(version.scenes) do
    if not scene.removed then
      game.scenes[scene.name] = { was = scene.was, spawns = {} }
      game.start = game.start or scene.name
    end
  end
  for _, stall in ipairs(version.stalls) do
    local home = stall.scene == 0 and game or game.scenes[version.scenes[stall.scene].name]
    if home and not stall.removed then
      local components = {
        cargoStore = not stall.noStore and { capacity = stall.capacity } or nil,
        wallet = not stall.noWallet and {} or nil,
      }
      local at = { stall.x, 0, 0 }
      table.insert(home.spawns, { kind = "stall", id = stall.id, was = stall.was, at = at, components = components })
    end
  end
  if version.noRibbon then game.carrying = { kinds = { { name = "toffee" } } } end
  return { game = game, mode = "deployed", rules = (version.noRules or version.noWorld) and "" or nil }
end

local function all(world, trait)
  local found = {}
  for entity in world:each(trait) do
    table.insert(found, entity)
  end
  return found
end

local function play(dice, room, version)
  local world = room.world
  for _ = 1, 10 do
    local roll, wallets, holders = dice:roll(8), all(world, "wallet"), all(world, "cargoStore")
    table.move(all(world, "carrier"), 1, #all(world, "carrier"), #holders + 1, holders)
    local payer, payee, from, to = dice:pick(wallets), dice:pick(wallets), dice:pick(holders), dice:pick(holders)
    if roll == 1 then
      room:join(dice:pick(PLAYERS))
    elseif roll <= 3 and payer and world:spendCoins(payer, 7) then
      world:addCoins(payee, 7)
    elseif roll == 4 and from then
      world:moveCargo({ from = from == to and world or from, to = to, count = 1 })
    elseif roll == 5 and payer and not (version.noRules or version.noWorld) and world:spendCoins(payer, 5) then
      world:after(dice:roll(3), "repay", { coins = 5 })
    elseif roll == 6 then
      local scene = dice:pick(version.scenes)
      if not scene.removed then world:enterScene(scene.name) end
    elseif roll == 7 and payer and payer ~= payee and payer:get("transform").x <= 2 and payer.kind == "stall" then
      -- Only the project's stalls stay gone: a scene's would be built again, as the rules say.
      local coins = payer:get("wallet").coins
      world:spendCoins(payer, coins)
      world:addCoins(payee, coins)
      if dice:roll(4) == 1 then world:destroy(payer) end
    end
    room:tick(dice:roll(4))
  end
end

--- Visits both scenes of the first version, and returns the coins, the ribbons and the toffees' numbers.
local function census(first)
  local room = open(optionsOf(first))
  local world, seen, coins, ribbons, numbers = room.world, {}, 0, 0, {}
  for _, name in ipairs(PLAYERS) do
    room:join(name)
  end
  room:step(4)
  local function count(entity)
    if seen[tostring(entity)] then return end
    seen[tostring(entity)] = true
    coins = coins + (entity:has("wallet") and entity:get("wallet").coins or 0)
    for _, good in ipairs(world:readCargo(entity)) do
      if good.data then table.insert(numbers, good.data.number) end
      if good.cargo == "ribbon" then ribbons = ribbons + 1 end
    end
  end
  for _, scene in ipairs(first.scenes) do
    world:enterScene(scene.name)
    for entity in world:each("wallet") do
      count(entity)
    end
  end
  count(world)
  table.sort(numbers)
  local minted = world:get("books").minted
  room:close()
  return { coins = coins, ribbons = ribbons, numbers = numbers, minted = minted }
end

Dice.each("no order of versions makes or loses a good or a coin", function(seed)
  local dice = Dice.new(seed)
  local versions = history(dice)
  local whole = { coins = 100 * STALLS, ribbons = STALLS, numbers = { 1, 2, 3, 4, 5, 6 }, minted = STALLS }
  expect(census(versions[1]), whole)
  for _ = 1, OPENINGS do
    local version = dice:pick(versions)
    local room = open(optionsOf(version))
    -- A world that is not saved is thrown away, with whatever is paid into it.
    if not version.noWorld then play(dice, room, version) end
    room:audit()
    if dice:roll(4) == 1 then
      room:crash()
    else
      room:close()
    end
    room:warnings()
  end
  expect(census(versions[1]), whole)
end)
