-- One room lives through many random versions of its game. No version may lose or double a good.
local k = require("tests.kit")

local KINDS = { "cod", "eel", "rope" }
local IDS = { "a", "b", "c", "d", "e" }
local SHAPES = {
  { cargoStore = { capacity = 4 } },
  { cargoStation = { direction = "to-store" } },
  { cargoStation = { direction = "to-carrier", store = "recovery" } },
  { carrier = { capacity = 3 } },
  {},
}

local function pick(list) return list[math.random(#list)] end

local function entry(id, shape)
  local components = { tally = {} }
  for name, fields in pairs(shape) do
    components[name] = fields
  end
  return k.thing(id, 0, components)
end

local function version()
  local kinds, lists = {}, { {}, {}, {}, {} }
  for _, name in ipairs(KINDS) do
    if name == "cod" or math.random(3) > 1 then table.insert(kinds, { name = name }) end
  end
  for _, id in ipairs(IDS) do
    local made, list = entry(id, pick(SHAPES)), pick(lists)
    if math.random(5) == 1 then made.id = nil end
    if made.id and math.random(4) == 1 then made.was = { pick(IDS) } end
    table.insert(list, math.random(#list + 1), made)
  end
  return {
    mode = "deployed",
    game = {
      carrying = { kinds = kinds },
      spawns = lists[1],
      start = "quay",
      scenes = { quay = { spawns = lists[2] }, reef = math.random(4) > 1 and { spawns = lists[3] } or nil },
    },
  }
end

local function holders(world)
  local all = { world }
  for entity in world:each() do
    if entity:has("cargoStore") or entity:has("carrier") then table.insert(all, entity) end
  end
  return all
end

local function play(room, game, goods)
  local world = room.world
  room:join("mia")
  for _ = 1, 12 do
    local good = { cargo = pick(game.carrying.kinds).name, data = { serial = #goods + 1 } }
    if world:addCargo(pick(holders(world)), good).count == 1 then table.insert(goods, good) end
    local deed = math.random(12)
    if deed == 1 then pcall(world.destroy, world, pick(holders(world))) end
    if deed == 2 then world:returnCargo(pick(holders(world))) end
    if deed == 3 and game.scenes.reef then world:enterScene(world.scene == "quay" and "reef" or "quay") end
    if deed == 4 then world:spawn({ kind = "keg", at = { 0, 0, 0 }, components = pick(SHAPES) }) end
    if deed == 5 then room:tick(1) end
  end
end

for seed = 1, 10 do
  test("every good outlives twelve random updates, once, with seed " .. seed, function()
    math.randomseed(seed)
    local goods = {}
    for _ = 1, 12 do
      local options = version()
      local room = open(options)
      play(room, options.game, goods)
      room:checkpoint()
      room[pick({ "close", "crash" })](room)
      room:warnings()
    end

    -- A last version has every kind and no entry, so nothing is out of sight.
    local room, found = open(), {}
    room:tick(1)
    room:warnings()
    for _, holder in ipairs(holders(room.world)) do
      for _, good in ipairs(room.world:readCargo(holder)) do
        expect(found[good.data.serial], nil)
        found[good.data.serial] = good
      end
    end
    expect(found, goods)
  end)
end
