-- Kinds, goods, filters, holders, and the verbs that make, consume and move goods.
local k = require("tests.kit")

local function outcome(result) return { result.count, result.refusal } end

test("a kind's name is lower-case words joined by hyphens", function()
  for _, name in ipairs({ "Cod", "sea salt", "sea_salt", "-cod", "cod-", "a--b", "" }) do
    k.fails(function() open({ game = { carrying = { kinds = { { name = name } } } } }) end, "game.json:")
  end
  local mia, world = k.start(nil, { game = { carrying = { kinds = { { name = "dried-sea-bass" } } } } })
  expect(world:addCargo(mia, { cargo = "dried-sea-bass" }).count, 1)
end)

test("a kind cannot ride in a container that the game lacks", function()
  k.fails(
    function() open({ game = { carrying = { kinds = { { name = "cod", container = "creel" } } } } }) end,
    '"creel"'
  )
end)

test("every character carries the game's capacity, which is ten unless it says", function()
  expect(k.start():get("carrier").capacity, 6)
  expect(k.start(nil, { id = "plain", game = { carrying = { capacity = null } } }):get("carrier").capacity, 10)
end)

test("the character's settings give her capacity, mix and placement", function()
  local placement = { socket = "back", position = { 0, 0.5, 0.25 } }
  local mia =
    k.start(nil, { game = { character = { carryCapacity = 2, carryMix = "one-kind", carryPlacement = placement } } })
  expect(mia:get("carrier"), { capacity = 2, mix = "one-kind", placement = placement, items = {} })
end)

test("a stack keeps goods in the order they came, top last", function()
  local mia, world = k.start()
  expect(world:addCargo(mia, { cargo = "rope" }), { count = 1, items = k.load("rope") })
  world:addCargo(mia, k.load("cod eel"))
  expect({ world:readCargo(mia), mia:get("carrier").items }, { k.load("rope cod eel"), k.load("rope cod eel") })
end)

test("addCargo keeps what fits and says why the rest did not", function()
  local mia, world = k.start({ k.store("hold", 0, 2) })
  expect(
    world:addCargo("hold", k.load("eel cod rope")),
    { count = 2, items = k.load("eel cod"), refusal = "store-full" }
  )
  expect(outcome(world:addCargo(mia, k.load("cod*7"))), { 6, "carrier-full" })
  expect(outcome(world:addCargo(mia, k.load("cod"))), { 0, "carrier-full" })
end)

test("adding no goods is refused as empty", function()
  local mia, world = k.start()
  expect(outcome(world:addCargo(mia, {})), { 0, "empty" })
end)

test("removeCargo takes one good unless told, from a stack's top and a store's front", function()
  local mia, world = k.start({ k.store("hold", 0) })
  for _, holder in ipairs({ mia, "hold", world }) do
    world:addCargo(holder, k.load("cod eel rope"))
  end
  expect(world:removeCargo(mia, { count = 2 }), { count = 2, items = k.load("rope eel") })
  expect({ world:removeCargo("hold").items, world:removeCargo(world).items }, { k.load("cod"), k.load("cod") })
end)

test("a count that is not met is empty, and keeps the part that was", function()
  local mia, world = k.start({ k.store("hold", 0) })
  expect(outcome(world:removeCargo(mia)), { 0, "empty" })
  world:addCargo(mia, k.load("cod*2"))
  expect(outcome(world:moveCargo({ from = mia, to = "hold", count = 3 })), { 2, "empty" })
  expect(outcome(world:removeCargo("hold", { count = 5 })), { 2, "empty" })
end)

test("goods that a filter skips are no refusal, and one that passes nothing is empty", function()
  local mia, world = k.start({ k.store("hold", 0) })
  world:addCargo(mia, k.load("cod rope eel sea-salt"))
  expect(
    world:moveCargo({ from = mia, to = "hold", filter = { tags = { "fish" } } }),
    { count = 2, items = k.load("eel cod") }
  )
  expect(outcome(world:moveCargo({ from = mia, to = "hold", filter = { cargo = { "cod" } } })), { 0, "empty" })
  expect(world:removeCargo(mia, { filter = { cargo = { "rope" } } }), { count = 1, items = k.load("rope") })
  expect(outcome(world:removeCargo(mia, { filter = { tags = { "fish" } } })), { 0, "empty" })
  expect(k.held(world, mia), "sea-salt")
end)

test("a filter passes any listed kind or tag, and with none listed passes all", function()
  local mia, world = k.start()
  world:addCargo(mia, k.load("cod eel sea-salt rope"))
  local function count(filter) return world:countCargo(mia, filter) end
  expect(count({ cargo = { "cod", "rope" } }), 2)
  expect(count({ tags = { "slippery", "spice" } }), 2)
  expect(count({ cargo = { "eel", "rope" }, tags = { "fish" } }), 3)
  expect({ count(), count({}), count({ cargo = {}, tags = {} }) }, { 4, 4, 4 })
end)

test("a misspelt kind in a filter is named, with the nearest", function()
  local mia, world = k.start()
  k.fails(function() world:countCargo(mia, { cargo = { "ropes" } }) end, '"ropes"', '"rope"')
end)

test("an unknown kind throws in development, with nothing added", function()
  local mia, world = k.start()
  k.fails(function() world:addCargo(mia, k.load("cod eels")) end, '"eels"', '"eel"', "kinds")
  expect(world:countCargo(mia), 0)
end)

test("a deployed room refuses an unknown kind before any other reason", function()
  local mia, world, room = k.start(nil, { mode = "deployed" })
  expect(outcome(world:addCargo(mia, k.load("cod*5 kelp"))), { 5, "unknown-cargo" })
  world:addCargo(mia, k.load("cod"))
  expect(outcome(world:addCargo(mia, k.load("cod kelp"))), { 0, "unknown-cargo" })
  room:errors()
end)

test("a good's data is a JSON object of a kibibyte at most", function()
  local mia, world = k.start()
  local function add(data) return world:addCargo(mia, { cargo = "cod", data = data }) end
  expect(add({ a = ("x"):rep(1024 - #'{"a":""}') }).count, 1)
  local too_large = { a = ("x"):rep(1017) }
  for _, data in ipairs({ too_large, "fresh", 3, { 1, 2 }, { kg = 0 / 0 }, { by = mia }, { f = print } }) do
    k.fails(function() add(data) end, "data")
  end
  expect(world:countCargo(mia), 1)
end)

test("a good has no field but cargo and data", function()
  local mia, world = k.start()
  k.fails(function() world:addCargo(mia, { cargo = "cod", dtaa = {} }) end, "dtaa")
  k.fails(function() world:addCargo(mia, { data = { kg = 1 } }) end, "cargo")
end)

test("data travels with its good, and no table of a script's is shared with the world", function()
  local mia, world = k.start({ k.store("hold", 0) })
  local good = { cargo = "cod", data = { kg = 2.25, marks = { "fin", "tail" } } }
  world:addCargo(mia, good).items[1].data.kg = 0
  good.data.marks[1] = "changed"
  world:moveCargo({ from = mia, to = "hold" })
  expect(world:readCargo("hold"), { { cargo = "cod", data = { kg = 2.25, marks = { "fin", "tail" } } } })
end)

test("hasCargoRoom says whether so many more fit", function()
  local mia, world = k.start({ k.store("hold", 0, 0) })
  world:addCargo(mia, k.load("cod*4"))
  expect({ world:hasCargoRoom(mia, 2), world:hasCargoRoom(mia, 3) }, { true, false })
  expect({ world:hasCargoRoom("hold", 1), world:hasCargoRoom(world, 1000000) }, { false, true })
end)

test("a count is a whole number above zero, in every verb", function()
  local mia, world = k.start()
  for _, count in ipairs({ 0, -2, 0.5, 1 / 0, 0 / 0, "2" }) do
    k.fails(function() world:removeCargo(mia, { count = count }) end, "count")
    k.fails(function() world:moveCargo({ from = mia, to = world, count = count }) end, "count")
    k.fails(function() world:hasCargoRoom(mia, count) end, "count")
  end
end)

test("a capacity is a whole number from 0 to 10,000, or unlimited", function()
  local mia, world = k.start({ k.thing("raft", 0) })
  for _, capacity in ipairs({ -1, 0.5, 10001, 1 / 0, "lots" }) do
    k.fails(function() world:setCarryCapacity(mia, capacity) end, "capacity")
    k.fails(function() world:addCarrier("raft", { capacity = capacity }) end, "capacity")
    k.fails(function() world:addCargoStore("raft", { capacity = capacity }) end, "capacity")
  end
  world:setCarryCapacity(mia, 0)
  expect(world:hasCargoRoom(mia, 1), false)
  world:setCarryCapacity(mia, "unlimited")
  expect({ world:hasCargoRoom(mia, 10000), world:hasCargoRoom(mia, 10001) }, { true, false })
end)

test("a store with no capacity holds 10,000", function()
  local _, world = k.start({ k.thing("raft", 0), k.giver("net", 9) })
  world:addCargoStore("raft")
  for _, holder in ipairs({ "raft", "net" }) do
    expect({ world:hasCargoRoom(holder, 10000), world:hasCargoRoom(holder, 10001) }, { true, false })
  end
end)

test("a carrier over its capacity loses nothing, and takes nothing until it is under", function()
  local mia, world = k.start()
  world:addCargo(mia, k.load("cod*4"))
  world:addCargo(world, k.load("eel"))
  world:setCarryCapacity(mia, 2)
  for held = 4, 2, -1 do
    expect({ world:countCargo(mia), world:moveCargo({ from = world, to = mia }).refusal }, { held, "carrier-full" })
    world:removeCargo(mia)
  end
  expect(world:moveCargo({ from = world, to = mia }).count, 1)
end)

test("any entity can carry, and setCarryCapacity changes the capacity alone", function()
  local _, world = k.start({ k.thing("barrow", 0) })
  world:addCarrier("barrow", { capacity = 1, mix = "one-kind", placement = { scale = 2 } })
  world:addCargo("barrow", k.load("cod"))
  world:setCarryCapacity("barrow", 3)
  expect(
    world:find("barrow"):get("carrier"),
    { capacity = 3, mix = "one-kind", placement = { scale = 2 }, items = k.load("cod") }
  )
  world:addCarrier("barrow", { capacity = 2, mix = "any" })
  expect({ world:addCargo("barrow", k.load("eel*2")).count, k.held(world, "barrow") }, { 1, "cod eel" })
end)

test("an entity is a carrier or a store, never both", function()
  local mia, world = k.start({ k.store("hold", 0), k.giver("net", 9) })
  k.fails(function() world:addCargoStore(mia, {}) end, "carrier")
  k.fails(function() world:set(mia, "cargoStation", { direction = "to-store" }) end, "carrier")
  k.fails(function() world:addCarrier("hold", { capacity = 1 }) end, "store")
  k.fails(function() world:addCarrier("net", { capacity = 1 }) end, "store")
  k.fails(function() world:setCarryCapacity("hold", 1) end, "carrier")
end)

test("writing goods to what holds none throws", function()
  local mia, world = k.start({ k.thing("gull", 0) })
  k.fails(function() world:addCargo("gull", k.load("cod")) end)
  k.fails(function() world:moveCargo({ from = mia, to = "gull" }) end)
  k.fails(function() world:addCargo("nobody", k.load("cod")) end, "nobody")
end)

test("a one-kind carrier skips other kinds, and says mixed", function()
  local mia, world = k.start({ k.store("hold", 0) }, { game = { character = { carryMix = "one-kind" } } })
  world:addCargo("hold", k.load("cod eel cod rope cod"))
  expect(outcome(world:moveCargo({ from = "hold", to = mia })), { 3, "mixed" })
  expect({ k.held(world, mia), k.held(world, "hold") }, { "cod cod cod", "eel rope" })
  expect(outcome(world:addCargo(mia, k.load("eel cod"))), { 1, "mixed" })
  world:removeCargo(mia, { count = 4 })
  expect({ world:moveCargo({ from = "hold", to = mia, count = 1 }).count, k.held(world, mia) }, { 1, "eel" })
end)

test("a met count is no refusal, whatever was skipped on the way", function()
  local mia, world = k.start({ k.store("hold", 0) }, { game = { character = { carryMix = "one-kind" } } })
  world:addCargo(mia, k.load("cod"))
  world:addCargo("hold", k.load("eel cod"))
  expect(outcome(world:moveCargo({ from = "hold", to = mia, count = 1 })), { 1 })
end)

test("a full one-kind carrier says full before mixed, and an empty giver empty before full", function()
  local mia, world = k.start(nil, { game = { character = { carryMix = "one-kind", carryCapacity = 1 } } })
  world:addCargo(mia, k.load("cod"))
  expect(world:addCargo(mia, k.load("eel")).refusal, "carrier-full")
  expect(world:moveCargo({ from = world, to = mia }).refusal, "empty")
end)

test("moveCargo with no count moves all that fits, and goods land in the order taken", function()
  local mia, world, room = k.start({ k.store("hold", 0) })
  local noa = room:join("noa").character
  world:addCargo(mia, k.load("cod eel rope"))
  expect(outcome(world:moveCargo({ from = mia, to = noa })), { 3 })
  expect(k.held(world, noa), "rope eel cod")
  world:moveCargo({ from = noa, to = "hold" })
  world:moveCargo({ from = "hold", to = world })
  expect(k.held(world, world), "cod eel rope")
end)

test("a move that exactly fills its holder has no refusal", function()
  local mia, world = k.start({ k.store("hold", 0, 2) })
  world:addCargo(mia, k.load("cod*2"))
  expect(outcome(world:moveCargo({ from = mia, to = "hold" })), { 2 })
end)

test("a move from a holder to itself throws, under any of its names", function()
  local _, world = k.start({ k.store("hold", 0) })
  k.fails(function() world:moveCargo({ from = "hold", to = world:find("hold") }) end, "itself")
  k.fails(function() world:moveCargo({ from = world, to = world }) end, "itself")
end)

test("a move tells of each good, and making, consuming and returning tell of none", function()
  local mia, world, room = k.start({ k.store("hold", 0) })
  world:addCargo(mia, k.load("rope cod eel sea-salt"))
  world:removeCargo(mia)
  world:moveCargo({ from = mia, to = "hold", count = 1 })
  world:moveCargo({ from = mia, to = world, count = 1 })
  world:returnCargo(mia)
  room:tick(2)
  expect(room:events("cargo.moved"), {
    { from = mia, to = world:find("hold"), item = { cargo = "eel" } },
    { from = mia, item = { cargo = "cod" } },
  })
  expect(k.held(world, world), "cod rope")
end)

test("a data function that throws, or answers bad data, moves nothing", function()
  local mia, world = k.start()
  world:addCargo(mia, k.load("cod eel"))
  local function move(data)
    return function() world:moveCargo({ from = mia, to = world, data = data }) end
  end
  k.fails(
    move(function(good) return good.cargo == "eel" and { ok = true } or error("scales broke") end),
    "scales broke"
  )
  k.fails(move(function() return "heavy" end), "data")
  k.fails(move(function() return { note = ("x"):rep(2000) } end), "data")
  expect({ k.held(world, mia), k.held(world, world) }, { "cod eel", "" })
end)

test("a data function that meddles with the holders cannot double a good", function()
  local mia, world, room = k.start({ k.store("hold", 0) })
  world:addCargo(mia, k.load("cod eel"))
  pcall(world.moveCargo, world, {
    from = mia,
    to = "hold",
    data = function()
      world:moveCargo({ from = mia, to = world })
      return {}
    end,
  })
  expect(world:countCargo(mia) + world:countCargo("hold") + world:countCargo(world), 2)
  room:audit()
end)

test("no write but a verb's reaches a holder's goods", function()
  local mia, world, room = k.start({ k.store("hold", 0) })
  world:addCargo(mia, k.load("cod"))
  world:addCargo("hold", k.load("eel"))
  k.fails(function() world:set(mia, "carrier", { items = {} }) end, "items")
  k.fails(function() world:set("hold", "cargoStore", { items = {} }) end, "items")
  pcall(world.spawn, world, k.thing("cheat", 0, { carrier = { capacity = 1, items = k.load("cod") } }))
  pcall(world.remove, world, mia, "carrier")
  pcall(world.remove, world, "hold", "cargoStore")
  room:tick(1)
  local total = world:countCargo(world)
  for holder in world:each("carrier") do
    total = total + world:countCargo(holder)
  end
  for holder in world:each("cargoStore") do
    total = total + world:countCargo(holder)
  end
  expect(total, 2)
end)

test("returnCargo answers the goods that will go, as every write does", function()
  local mia, world = k.start({})
  expect(world:returnCargo(mia), { count = 0, items = {}, refusal = "empty" })
  world:addCargo(mia, k.load("cod eel"))
  expect(world:returnCargo(mia), { count = 2, items = k.load("cod eel") })
end)

test("a room's goods meet their limit where they are made, and a full room still returns and saves them", function()
  local options = k.with({ k.store("hold", 0) })
  local mia, world, room, player = k.start({ k.store("hold", 0) })
  local zeros, batch = {}, {}
  for n = 1, 500 do
    zeros[n] = 0
  end
  local heavy = { cargo = "cod", data = { z = zeros } }
  for n = 1, 1000 do
    batch[n] = heavy
  end
  world:addCargo(mia, { heavy, heavy })
  world:addCargo("hold", k.load("eel eel"))
  for _ = 1, 28 do
    world:addCargo(world, batch)
  end
  k.fails(function() world:addCargo(world, batch) end, "addCargo", "224 MiB")
  while pcall(world.addCargo, world, world, heavy) do
  end
  local full = world:countCargo(world)
  local function stamp() return heavy.data end
  while pcall(world.addCargo, world, world, { cargo = "eel" }) do
    full = full + 1
  end
  k.fails(function() world:moveCargo({ from = "hold", to = world, data = stamp }) end, "224 MiB")
  expect({ world:countCargo(world), k.held(world, "hold") }, { full, "eel eel" })
  expect(world:returnCargo("hold").count, 2)
  room:tick(1)

  player:leave()
  room:close()
  world = open(options).world
  expect(world:countCargo(world), full + 4)
  k.fails(function() world:addCargo(world, batch) end, "224 MiB")
  world:removeCargo(world, { count = 2 })
  expect(world:addCargo(world, heavy).count, 1)
end)
