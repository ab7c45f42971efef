-- What a checkpoint keeps, and what becomes of it when the game changes.
local k = require("tests.kit")

--- Closes the room, and opens it again as another version of the game.
local function update(room, spawns, options)
  room:close()
  room = open(k.with(spawns, options))
  return room.world, room
end

local function begin(spawns, options)
  local room = open(k.with(spawns, options))
  return room.world, room
end

test("a restored room says so, and runs no factory, hook or spawn event", function()
  local spawns = { k.thing("buoy", 0) }
  local world, room = begin(spawns)
  local cork = world:spawn(k.thing("cork", 3, { depth = 2 }, { "light" }))
  expect(room:events("room.opened"), { { restored = false } })
  world, room = update(room, spawns, {
    rules = [[
    for _, kind in ipairs({ "buoy", "cork" }) do game.factory(kind, function() error("built") end) end
    for _, hook in ipairs({ "spawn.entity", "engine.spawn" }) do game.hook(hook, function() error("asked") end) end
  ]],
  })
  expect({ room:events("room.opened"), room:events("spawn.spawned") }, { { { restored = true } }, {} })
  local again = world:find("cork")
  expect(
    { again.id, again.tags, k.spot(again), again:get("depth"), world:specOf(again).at },
    { cork.id, { "light" }, { 3, 0, 0 }, 2, { 3, 0, 0 } }
  )
end)

test("the tick, the generator and the world's traits go on from the save", function()
  local world, room = begin()
  world:set(world, "locker", { list = { 0.1 + 0.2, -1e300, "fjörd\0", { true } }, table = { ["a b"] = {} } })
  room:tick(7)
  room:checkpoint()
  local drawn, locker = world:random(), world:get("locker")
  room:crash()
  world = open({ seed = 99 }).world
  expect({ world.tick, world:random(), world:get("locker") }, { 7, drawn, locker })
end)

test("secondsAway is how long the room was closed, and zero for a new one", function()
  local world, room = begin(nil, { secondsAway = 40 })
  expect(world.secondsAway, 0)
  world:set(world, "tally", {})
  world = update(room, nil, {
    secondsAway = 90.5,
    rules = [[
    game.on("room.opened", function(world) world:set(world, "tally", { count = world.secondsAway }) end)
  ]],
  })
  expect(world:get("tally").count, 90.5)
end)

test("timers, their ids and pending respawns wait through a restart", function()
  local function options()
    return { rules = [[game.timer("ring", function(world, payload) world:emit("rang", payload) end)]] }
  end
  local spawns = { k.thing("crab", 0, nil, { "respawn" }), k.thing("buoy", 0) }
  local world, room = begin(spawns, options())
  world:after(4, "ring", { at = world:find("buoy") })
  local id = world:after(4, "ring", {})
  world:destroy("crab")
  room:step(3)
  world, room = update(room, spawns, options())
  world:cancelTimer(id)
  room:step(1.5)
  expect({ room:events("rang"), world:find("crab") }, { { { at = world:find("buoy") } } })
  room:step(1)
  expect({ world:countSpawned(), world:find("crab").id }, { 2, "e3" })
end)

test("a timer whose handler has left the game does not stop the room", function()
  local world, room = begin(nil, { rules = 'game.timer("old", function() end)' })
  world:after(1, "old")
  world, room = update(room)
  room:step(2)
  k.says(table.concat(room:errors()) .. table.concat(room:warnings()), "old")
  expect(world.tick, 120)
end)

test("no id is used twice, across restarts and characters", function()
  local mia, world, room = k.start()
  local used = { [mia.id] = true, [world:spawn(k.thing("cork", 0)).id] = true }
  world:despawn("cork")
  world = update(room)
  expect(used[world:spawn(k.thing("cork", 0)).id], nil)
end)

test("a trait that is not saved starts again from its entry", function()
  local spawns = { k.thing("slate", 0, { chalk = { mark = "new" } }) }
  local world, room = begin(spawns)
  world:set("slate", "chalk", { mark = "used" })
  world:set(world, "chalk", { mark = "used" })
  world = update(room, spawns)
  expect({ world:find("slate"):get("chalk").mark, world:get("chalk") }, { "new" })
end)

test("what play removed, moved, hurt, paid or gave an owner stays so", function()
  local spawns = {
    k.thing("crab", 0, { tally = {}, health = { maximum = 9 }, wallet = { coins = 5 }, resources = { "luck" } }),
    k.thing("rock", 0),
  }
  local world, room = begin(spawns)
  world:remove("crab", "tally")
  k.stand(world, "crab", 4, 5)
  world:dealDamage("crab", { amount = 2 })
  world:spendCoins("crab", 5)
  world:reserveCost("crab", "haul", { luck = 3 })
  world:changeResource("crab", { resource = "luck", amount = -1 })
  world:set("crab", "owner", { entity = world:find("rock") })
  for _ = 1, 2 do
    world, room = update(room, spawns)
    local crab = world:find("crab")
    expect(
      { crab:has("tally"), k.spot(crab), k.level(crab, "health"), crab:get("wallet").coins },
      { false, { 4, 0, 5 }, 7, 0 }
    )
    expect(
      { crab:get("luck"), crab:get("owner").entity },
      { { current = 19, maximum = 20, reserved = 0 }, world:find("rock") }
    )
  end
end)

test("a field that play wrote is saved, even at its old value, and the others follow the game", function()
  local world, room = begin({ k.giver("net", 0, { radius = 2, intervalSeconds = 1, capacity = 3 }) })
  world:set("net", "cargoStation", { radius = 2 })
  world:addCargo("net", k.load("cod*3"))
  world = update(room, { k.giver("net", 7, { radius = 9, intervalSeconds = 4, capacity = 5 }) })
  local net = world:find("net")
  expect(
    { net:get("cargoStation").radius, net:get("cargoStation").intervalSeconds, k.spot(net) },
    { 2, 4, { 7, 0, 0 } }
  )
  expect(world:addCargo(net, k.load("eel*3")).count, 2)
end)

test("a store retuned below what it holds keeps every good", function()
  local world, room = begin({ k.store("hold", 0, 4) })
  world:addCargo("hold", k.load("cod*4"))
  world = update(room, { k.store("hold", 0, 1) })
  expect({ world:countCargo("hold"), world:hasCargoRoom("hold", 1) }, { 4, false })
end)

test("new defaults and archetypes reach entities that were spawned in play", function()
  local function version(goal, label)
    return {
      game = {
        traits = { tally = { fields = { goal = goal } } },
        archetypes = { sign = { components = { tally = { label = label } } } },
      },
    }
  end
  local world, room = begin(nil, version(1, "old"))
  world:set(world:spawn({ id = "sign", kind = "sign", at = { 0, 0, 0 }, archetype = "sign" }), "tally", { count = 3 })
  world = update(room, nil, version(2, "new"))
  expect(world:find("sign"):get("tally"), { count = 3, goal = 2, label = "new" })
end)

test("entries are known by id, not by place in the list, and a new one spawns", function()
  local world, room = begin({ k.store("fore", 0), k.store("aft", 1) })
  world:addCargo("fore", k.load("cod"))
  world:addCargo("aft", k.load("eel"))
  world, room = update(
    room,
    { k.store("mid", 0), k.store("aft", 0), k.store("fore", 1) },
    { rules = [[game.factory("mid", function(world, entity) world:addCargo(entity, { cargo = "rope" }) end)]] }
  )
  expect({ k.held(world, "fore"), k.held(world, "aft"), k.held(world, "mid") }, { "cod", "eel", "rope" })
  expect(
    { world:find("fore").id, world:find("aft").id, k.join(room:events("spawn.spawned"), "entity") },
    { "e1", "e2", "e3" }
  )
end)

test("an entry with no id is known by its kind and place, and twins by their order", function()
  local function keg(x) return { kind = "keg", at = { x, 0, 0 }, components = { cargoStore = {} } } end
  local world, room = begin({ keg(1), keg(2), keg(2), keg(3) })
  for index, words in ipairs({ "cod", "eel", "rope", "sea-salt" }) do
    world:addCargo("e" .. index, k.load(words))
  end
  world, room = update(room, { keg(2), keg(2), keg(4), keg(1) })
  k.says(room:warnings()[1], 'a "keg" that had no id')
  expect(
    { k.held(world, "e1"), k.held(world, "e2"), k.held(world, "e3"), k.held(world, world) },
    { "cod", "eel", "rope", "sea-salt" }
  )
end)

test("was carries state, and a destruction, to a new id", function()
  local function renamed(id, ...)
    local entry = k.store(id, 0)
    entry.was = { ... }
    return entry
  end
  local world, room = begin({ k.store("keg", 0), k.store("crate", 0) })
  world:addCargo("keg", k.load("cod"))
  world:destroy("crate")
  world, room = update(room, { renamed("cask", "tub", "keg"), renamed("chest", "crate") })
  expect({ k.held(world, "cask"), world:find("keg"), world:find("chest") }, { "cod" })
  world = update(room, { k.store("cask", 0), k.store("chest", 0) })
  expect({ k.held(world, "cask"), world:find("chest") }, { "cod" })
end)

test("an entry can be renamed to an id that was retired, and retired in its turn", function()
  local world, room = begin({ k.store("keg", 0), k.store("cask", 0) })
  world:addCargo("cask", k.load("cod"))
  local heir = k.store("keg", 0)
  heir.was = { "cask" }
  for _, spawns in ipairs({ { k.store("cask", 0) }, { heir } }) do
    world, room = update(room, spawns)
    room:warnings()
  end
  expect({ world:find("keg").id, k.held(world, "keg") }, { "e2", "cod" })
  world, room = update(room, {})
  expect({ k.held(world, world), #room:warnings() }, { "cod", 1 })
end)

test("two entries that claim one old id do not both get its goods", function()
  local world, room = begin({ k.store("keg", 0) })
  world:addCargo("keg", k.load("cod"))
  room:close()
  local heir = k.store("cask", 0)
  heir.was = { "keg" }
  local opened, result = pcall(open, k.with({ heir, k.store("keg", 0) }))
  if opened then
    expect(result.world:countCargo("cask") + result.world:countCargo("keg"), 1)
  else
    k.says(result, "game.json:", '"keg"')
  end
end)

test("a removed entry's goods go to recovery once, and the rest waits for its return", function()
  local till = k.thing("till", 0, { cargoStore = {}, wallet = { coins = 0 }, tally = {} })
  local world, room = begin({ till })
  world:addCargo("till", k.load("cod eel"))
  world:addCoins("till", 8)
  world:set("till", "tally", { count = 2 })
  for round = 1, 2 do
    world, room = update(room, {})
    expect({ k.held(world, world), world:countSpawned() }, { "cod eel", 0 })
    expect(#room:warnings(), 2 - round)
  end
  world = update(room, { till })
  local back = world:find("till")
  expect(
    { k.held(world, world), k.held(world, back), back:get("wallet").coins, back:get("tally").count },
    { "cod eel", "", 8, 2 }
  )
end)

test("an entry that stops being a store loses no good", function()
  local world, room = begin({ k.store("hold", 0), k.giver("net", 0), k.store("keg", 0) })
  for _, id in ipairs({ "hold", "net", "keg" }) do
    world:addCargo(id, k.load("cod"))
  end
  world, room = update(
    room,
    { k.thing("hold", 0), k.giver("net", 0, { store = "recovery" }), k.thing("keg", 0, { carrier = { capacity = 2 } }) }
  )
  room:tick(1)
  room:warnings()
  expect(world:countCargo(world), 3)
end)

test("the goods of a scene that is removed go to recovery, and the room opens in the first scene", function()
  local world, room = begin(nil, {
    game = {
      start = "reef",
      scenes = {
        quay = {},
        reef = { spawns = { k.store("wreck", 0) } },
        cave = { spawns = { k.store("nook", 0) } },
      },
    },
  })
  world:addCargo("wreck", k.load("cod"))
  world:enterScene("cave")
  room:tick(1)
  world:addCargo("nook", k.load("eel"))
  world, room = update(room, nil, { game = { start = "quay", scenes = { quay = {} } } })
  room:warnings()
  expect({ world.scene, world:countCargo(world), world:countSpawned() }, { "quay", 2, 0 })
end)

test("one id in two scenes is two entities", function()
  local function options()
    return {
      game = {
        start = "quay",
        scenes = { quay = { spawns = { k.store("keg", 0) } }, reef = { spawns = { k.store("keg", 0) } } },
      },
    }
  end
  local world, room = begin(nil, options())
  world:addCargo("keg", k.load("cod"))
  world:enterScene("reef")
  room:tick(1)
  world:addCargo("keg", k.load("eel"))
  world, room = update(room, nil, options())
  expect(k.held(world, "keg"), "eel")
  world:enterScene("quay")
  room:tick(1)
  expect(k.held(world, "keg"), "cod")
end)

test("a lower cap loses nothing that was saved", function()
  local world, room = begin({ k.store("fore", 0), k.store("aft", 0) })
  world:addCargo("aft", k.load("cod"))
  world:spawn(k.thing("cork", 0))
  world = update(room, { k.store("fore", 0), k.store("aft", 0) }, { game = { spawning = { maxEntities = 1 } } })
  expect({ world:countSpawned(), k.held(world, "aft"), world:spawn(k.thing("more", 0)) }, { 3, "cod" })
end)

local function only_cod(mode) return { mode = mode, game = { carrying = { kinds = { { name = "cod" } } } } } end

test("a kind that has gone refuses to open in development, by name, and the save is untouched", function()
  local mia, world, room = k.start()
  world:addCargo(mia, k.load("eel"))
  room:close()
  k.fails(function() open(only_cod()) end, '"eel"')
  world = open().world
  expect(k.held(world, world), "eel")
end)

test("a deployed room keeps a gone kind aside, wherever it was, until it returns", function()
  local spawns = { k.store("hold", 0), k.store("keg", 0) }
  local mia, world, room = k.start(spawns)
  world:addCargo("hold", { { cargo = "eel", data = { kg = 1 } }, { cargo = "cod" } })
  for _, holder in ipairs({ "keg", mia, world }) do
    world:addCargo(holder, k.load("eel"))
  end
  for round = 1, 2 do
    world, room = update(room, spawns, only_cod("deployed"))
    expect({ k.held(world, "hold"), k.held(world, world) }, { "cod", "" })
    if round == 1 then world:destroy("keg") end
    room:tick(1)
    room:errors()
    room:warnings()
  end
  world = update(room, spawns)
  expect({ world:countCargo("hold"), k.held(world, world) }, { 2, "eel eel eel" })
  expect(world:removeCargo("hold", { filter = { cargo = { "eel" } } }).items, { { cargo = "eel", data = { kg = 1 } } })
end)

test("a trait that goes and returns has its state again, on entities, the world and players", function()
  local mia, world, room = k.start({ k.thing("buoy", 0) })
  for count, holder in ipairs({ mia, world, "buoy" }) do
    world:set(holder, "tally", { count = count })
  end
  for _ = 1, 2 do
    room:close()
    mia, world, room = k.start({ k.thing("buoy", 0) }, { game = { traits = { tally = null } } })
    world:addCoins(mia, 1)
    world:set("buoy", "locker", { open = true })
    room:warnings()
  end
  room:close()
  mia, world = k.start({ k.thing("buoy", 0) })
  expect({ mia:get("tally").count, world:get("tally").count, world:find("buoy"):get("tally").count }, { 1, 2, 3 })
end)

test("a field that goes, or changes its type, reads as today's game says", function()
  local world, room = begin()
  world:set(world, "tally", { count = 4, goal = 5, label = "kept" })
  world, room =
    update(room, nil, { game = { traits = { tally = { fields = { count = "none", goal = null, extra = 1 } } } } })
  room:warnings()
  expect(world:get("tally"), { count = "none", label = "kept", extra = 1 })
end)

local function with_resources(list, id)
  local names = {}
  for index, resource in ipairs(list) do
    names[index] = resource.name
  end
  return k.start(
    nil,
    { id = id, game = { resources = list, abilities = null, character = { resources = names, abilities = {} } } }
  )
end

test("a resource that goes and returns has what she left in it", function()
  local mia, world, room = k.start()
  world:changeResource(mia, { resource = "luck", amount = -13 })
  room:close()
  mia, world, room = with_resources({ { name = "tide", maximum = 3 } })
  world:addCoins(mia, 1)
  expect(k.level(mia, "tide"), 3)
  room:warnings()
  room:close()
  expect(k.level(k.start(), "luck"), 7)
end)

test("a retuned maximum reaches her, and clamps what she has", function()
  local mia, world, room = k.start()
  world:changeResource(mia, { resource = "luck", amount = -5 })
  room:close()
  mia, world, room = with_resources({ { name = "luck", maximum = 90 } })
  expect({ mia:get("luck"), world:readStat(mia, "maxLuck") }, { { current = 15, maximum = 90, reserved = 0 }, 90 })
  room:warnings()
  room:close()
  mia, world, room = with_resources({ { name = "luck", maximum = 4 } })
  expect(world:readStat(mia, "maxLuck"), 4)
  room:warnings()
  expect(mia:get("luck"), { current = 4, maximum = 4, reserved = 0 })
end)

test("a player's record goes with her: coins, health, stats, resources and saved traits", function()
  local mia, world, _, player = k.start()
  world:addCoins(mia, 12)
  world:dealDamage(mia, { amount = 1 })
  world:setStatBase(mia, "aim", 3)
  world:addStatModifier(mia, "aim", { source = "glass", flat = 1 })
  world:addStatModifier(mia, "aim", { source = "rum", flat = 100, seconds = 60 })
  world:changeResource(mia, { resource = "ward", amount = 5 })
  world:set(mia, "tally", { count = 2 })
  world:set(mia, "chalk", { mark = "x" })
  world:set(mia, "match", { name = "port" })
  k.stand(world, mia, 1)
  player:cast("harpoon", mia)
  player:leave()
  mia, world = k.start(nil, { id = "cove" })
  expect(
    { mia:get("wallet").coins, k.level(mia, "health"), world:readStat(mia, "aim"), mia:get("tally").count },
    { 12, 99, 4, 2 }
  )
  expect({ mia:get("luck"), k.level(mia, "ward") }, { { current = 20, maximum = 20, reserved = 0 }, 12 })
  expect({ mia:has("chalk"), mia:has("match"), k.spot(mia) }, { false, false, { 50, 0, 50 } })
  world:removeStatModifiers(mia, "glass")
  expect(world:readStat(mia, "aim"), 3)
end)

test("her speed, health and capacity follow the game unless play set them", function()
  local mia, world, room = k.start()
  world:dealDamage(mia, { amount = 10 })
  room:close()
  mia, world, room =
    k.start(nil, { game = { character = { speed = 7, carryCapacity = 9, health = { maximum = 50 } } } })
  expect(
    { world:readStat(mia, "moveSpeed"), mia:get("carrier").capacity, mia:get("health") },
    { 7, 9, { current = 50, maximum = 50 } }
  )
  world:setCarryCapacity(mia, 20)
  room:close()
  expect(k.start():get("carrier").capacity, 20)
end)

test("any leave commits the room, with everyone who stays", function()
  local mia, world, room = k.start({ k.store("hold", 0) })
  local other = room:join("noa")
  world:addCoins(mia, 2)
  world:addCargo("hold", k.load("cod"))
  other:leave()
  room:crash()
  mia, world = k.start({ k.store("hold", 0) })
  expect({ mia:get("wallet").coins, k.held(world, "hold") }, { 2, "cod" })
end)

test("a crash takes the room and its players back to one tick", function()
  local spawns = { k.thing("till", 0, { wallet = { coins = 10 } }) }
  local mia, world, room = k.start(spawns, { game = { room = { checkpointSeconds = 0.5 } } })
  for _ = 1, 10 do
    world:spendCoins("till", 1)
    world:addCoins(mia, 1)
    room:tick(8)
  end
  room:crash()
  mia, world = k.start(spawns)
  local hers = mia:get("wallet").coins
  assert(hers > 0 and hers < 10)
  expect(hers + world:find("till"):get("wallet").coins, 10)
end)

test("joining a second room makes her leave the first, dropped or not", function()
  local mia, world, room, player = k.start()
  world:addCoins(mia, 3)
  player:disconnect()
  expect(k.start(nil, { id = "cove" }):get("wallet").coins, 3)
  expect({ mia.alive, #room:events("player.left") }, { false, 1 })
end)

test("a durable command's writes outlive a crash, and an ordinary one's need not", function()
  local function options()
    return {
      game = { commands = { bank = { durable = true }, pocket = {} } },
      rules = [[for _, name in ipairs({ "bank", "pocket" }) do
        game.command(name, function(world, character) world:addCoins(character, 1) end)
      end]],
    }
  end
  local _, _, room, player = k.start(nil, options())
  player:send("bank")
  player:send("pocket")
  room:crash()
  expect(k.start(nil, options()):get("wallet").coins, 1)
end)
