-- Where goods go when their holder stops holding them.
local k = require("tests.kit")

local function barrow(id) return k.thing(id or "barrow", 0, { carrier = { capacity = 4 } }) end

test("a leaver's goods, and those of the carriers she owns, go to recovery bottom first", function()
  local mia, world, _, player = k.start({ barrow(), barrow("trailer"), barrow("stray") })
  world:set("barrow", "owner", { entity = mia })
  world:set("trailer", "owner", { entity = world:find("barrow") })
  world:addCargo(mia, k.load("cod eel"))
  world:addCargo("barrow", k.load("rope"))
  world:addCargo("trailer", k.load("sea-salt"))
  world:addCargo("stray", k.load("cod"))
  player:leave()
  expect(
    { world:countCargo(world), k.held(world, "barrow"), k.held(world, "trailer"), k.held(world, "stray") },
    { 4, "", "", "cod" }
  )
  k.says(k.held(world, world), "cod eel")
end)

test("a drop returns her goods and her carriers' at once, and she comes back with none", function()
  local mia, world, room, player = k.start({ barrow() })
  world:set("barrow", "owner", { entity = mia })
  world:addCargo(mia, k.load("cod"))
  world:addCargo("barrow", k.load("eel"))
  player:disconnect()
  expect({ world:countCargo(world), mia:get("player").connected }, { 2, false })
  room:step(1)
  player:reconnect()
  expect({ player.character, world:countCargo(mia), world:countCargo(world) }, { mia, 0, 2 })
end)

test("a dropped character at a station takes nothing and is refused nothing", function()
  local mia, world, room, player = k.start({ k.giver("net", 0) })
  player:disconnect()
  world:addCargo("net", k.load("cod"))
  k.stand(world, mia, 0)
  room:step(1)
  expect({ world:countCargo(mia), k.refusals(room) }, { 0, "" })
end)

test("a second connection takes over her character and her stack", function()
  local mia, world, room = k.start()
  world:addCargo(mia, k.load("cod"))
  expect({ room:join("mia").character, k.held(world, mia), room:events("player.dropped") }, { mia, "cod", {} })
end)

test("goods stay on the dead, and go at the respawn", function()
  local mia, world, room = k.start()
  world:addCargo(mia, k.load("cod eel"))
  world:dealDamage(mia, { amount = 100 })
  room:step(2)
  expect(world:countCargo(mia), 2)
  room:step(2)
  expect({ k.held(world, mia), k.held(world, world) }, { "", "cod eel" })
end)

test("returnOnRespawn false lets her keep them", function()
  local mia, world, room = k.start(nil, { game = { carrying = { returnOnRespawn = false } } })
  world:addCargo(mia, k.load("cod"))
  world:dealDamage(mia, { amount = 100 })
  room:step(4)
  expect({ #room:events("character.respawned"), k.held(world, mia) }, { 1, "cod" })
end)

test("a holder's goods go to recovery however it ends in play", function()
  local endings = {
    function(world, id) world:destroy(id) end,
    function(world, id) world:despawn(id) end,
    function(world, id) world:respawn(id) end,
    function(world, id) world:dealDamage(id, { amount = 1 }) end,
  }
  for index, finish in ipairs(endings) do
    local spawns = { barrow(), k.store("hold", 0), k.giver("net", 0) }
    for _, entry in ipairs(spawns) do
      entry.components.health = { maximum = 1 }
    end
    local _, world, room = k.start(spawns, { id = "case" .. index })
    for _, entry in ipairs(spawns) do
      world:addCargo(entry.id, k.load("cod eel"))
      finish(world, entry.id)
    end
    room:tick(1)
    expect(k.held(world, world), "cod eel cod eel cod eel")
  end
end)

test("destroying a recovery station leaves recovery be", function()
  local _, world, room = k.start({ k.giver("flotsam", 0, { store = "recovery" }) })
  world:addCargo(world, k.load("cod"))
  world:destroy("flotsam")
  room:tick(1)
  expect(k.held(world, world), "cod")
end)

test("returnCargo empties a store too, and its goods cannot be traded while they wait", function()
  local mia, world, room = k.start({ k.store("hold", 0), k.taker("stall", 0) })
  world:addCargo("hold", k.load("cod eel"))
  world:addCargo(mia, k.load("rope"))
  world:returnCargo("hold")
  world:returnCargo(mia)
  k.stand(world, mia, 0)
  expect({ world:moveCargo({ from = "hold", to = "stall" }).count, world:removeCargo("hold").count }, { 0, 0 })
  expect(world:readRecovery(), {})
  room:tick(1)
  expect({ world:countCargo(world), world:countCargo("stall") }, { 3, 0 })
end)

test("goods that wait for recovery outlast their holder, and a crash, once", function()
  local options = k.with({ k.store("hold", 0), k.store("keg", 0) })
  local room = open(options)
  for _, id in ipairs({ "hold", "keg" }) do
    room.world:addCargo(id, k.load("cod"))
    room.world:returnCargo(id)
    room.world:returnCargo(id)
  end
  room.world:destroy("keg")
  room:checkpoint()
  room:crash()
  room = open(options)
  room:tick(1)
  expect({ k.held(room.world, room.world), k.held(room.world, "hold") }, { "cod cod", "" })
end)

test("returnCargo works in a system, and is undone if that system throws", function()
  local _, world, room = k.start({ k.store("hold", 0) }, {
    rules = [[
    game.on("dump", function(world, event)
      world:returnCargo("hold")
      assert(event.sure, "second thoughts")
    end)
  ]],
  })
  world:addCargo("hold", k.load("cod"))
  world:emit("dump", {})
  room:tick(2)
  k.logged(room, "second thoughts")
  expect(k.held(world, "hold"), "cod")
  world:emit("dump", { sure = true })
  room:tick(2)
  expect(k.held(world, world), "cod")
end)

test("a station keeps its goods while its scene is away, through a restart too", function()
  local options = {
    game = {
      start = "quay",
      scenes = {
        quay = { spawns = { k.giver("net", 0), barrow() } },
        reef = {},
      },
    },
  }
  local room = open(options)
  room.world:addCargo("net", { { cargo = "cod", data = { kg = 3 } } })
  room.world:addCargo("barrow", k.load("eel"))
  room.world:enterScene("reef")
  room:tick(1)
  room:close()
  room = open(options)
  room.world:enterScene("quay")
  room:tick(1)
  expect(room.world:readCargo("net"), { { cargo = "cod", data = { kg = 3 } } })
  expect({ k.held(room.world, "barrow"), k.held(room.world, room.world) }, { "", "eel" })
end)

test("a crash puts every carried good in recovery once, a cart's too", function()
  local mia, world, room = k.start({ barrow() })
  world:addCargo(world, k.load("rope"))
  world:addCargo(mia, k.load("cod*2"))
  world:addCargo("barrow", k.load("eel"))
  room:checkpoint()
  expect(world:countCargo(mia), 2)
  for _ = 1, 3 do
    room:crash()
    mia, world, room = k.start({ barrow() })
    expect(
      { world:countCargo(world), world:readRecovery()[1].cargo, world:countCargo("barrow"), world:countCargo(mia) },
      { 4, "rope", 0, 0 }
    )
    room:checkpoint()
  end
end)

test("a good picked after the checkpoint is back where it was, and nowhere else", function()
  local mia, world, room = k.start({ k.giver("net", 0) })
  world:addCargo("net", k.load("cod eel"))
  room:checkpoint()
  k.stand(world, mia, 0)
  room:step(1)
  expect(world:countCargo(mia), 2)
  room:crash()
  mia, world = k.start({ k.giver("net", 0) })
  expect({ k.held(world, "net"), k.held(world, mia), k.held(world, world) }, { "cod eel", "", "" })
end)

test("goods never leave their room", function()
  local mia, world = k.start()
  world:addCargo(mia, k.load("cod"))
  local visitor, elsewhere = k.start(nil, { id = "cove" })
  expect({ k.held(world, world), k.held(elsewhere, visitor), k.held(elsewhere, elsewhere) }, { "cod", "", "" })
end)

test("a game that saves no world keeps neither stores nor custody", function()
  local function match() return k.start({ k.store("hold", 0) }, { game = { room = { saveWorld = false } } }) end
  local mia, world, room = match()
  for _, holder in ipairs({ mia, "hold", world }) do
    world:addCargo(holder, k.load("cod"))
  end
  world:addCoins(mia, 3)
  room:checkpoint()
  room:crash()
  mia, world, room = match()
  expect({ world:countCargo("hold"), world:countCargo(world), mia:get("wallet").coins }, { 0, 0, 3 })
  expect(room:events("room.opened"), { { restored = false } })
end)

--- Mia holds two goods, and her barrow one, in a game that lets a dropped player keep them.
local function laden(holdSeconds, room_settings)
  local options = { game = { carrying = { holdSeconds = holdSeconds }, room = room_settings } }
  local mia, world, room, player = k.start({ barrow() }, options)
  world:set("barrow", "owner", { entity = mia })
  world:addCargo(mia, k.load("cod eel"))
  world:addCargo("barrow", k.load("rope"))
  return mia, world, room, player, options
end

test("with holdSeconds, a dropped player's goods and her carriers' wait that long, to the tick", function()
  local mia, world, room, player = laden(2)
  player:disconnect()
  room:tick(119)
  expect({ world:countCargo(world), room:events("cargo.returned") }, { 0, {} })
  room:tick(1)
  expect(k.held(world, world), "cod eel rope")
  expect(room:events("cargo.returned"), { { holder = mia, count = 2 }, { holder = world:find("barrow"), count = 1 } })
end)

test("a resume ends the hold, and the next drop starts a whole one", function()
  local mia, world, room, player = laden(2)
  player:disconnect()
  room:step(1.5)
  player:reconnect()
  room:step(3)
  player:disconnect()
  room:step(1.5)
  player:reconnect()
  player:disconnect()
  room:step(1.5)
  expect({ k.held(world, mia), k.held(world, "barrow") }, { "cod eel", "rope" })
  room:step(1)
  expect(world:countCargo(world), 3)
end)

test("a hold ends with her seat, whether she leaves or it lapses", function()
  local _, world, room, player = laden(60, { reconnectSeconds = 1 })
  player:leave()
  expect(k.held(world, world), "cod eel rope")
  player = room:join("noa")
  world:addCargo(player.character, k.load("cod"))
  player:disconnect()
  room:step(2)
  expect({ world:countCargo(world), k.join(room:events("cargo.returned"), "count") }, { 4, "2 1 1" })
end)

test("a crash during a hold returns the goods once, and says so", function()
  local _, _, room, player, options = laden(5)
  player:disconnect()
  room:checkpoint()
  room:crash()
  room = open(options)
  room:step(6)
  expect({ room.world:countCargo(room.world), k.join(room:events("cargo.returned"), "count") }, { 3, "2 1" })
end)

test("cargo.returned tells of each of custody's returns, and of nothing else", function()
  local mia, world, room = k.start({ barrow(), k.store("hold", 0), k.store("keg", 0), k.store("bare", 0) })
  local cart, hold, keg = world:find("barrow"), world:find("hold"), world:find("keg")
  world:addCargo(cart, k.load("cod"))
  world:addCargo(hold, k.load("cod*2"))
  world:addCargo(keg, k.load("cod*3"))
  world:addCargo(mia, k.load("cod*5"))
  world:moveCargo({ from = mia, to = world, count = 1 })
  world:transact(function()
    world:destroy(hold)
    error("undo")
  end)
  world:destroy("bare")
  world:destroy(cart)
  world:remove(hold, "cargoStore")
  world:returnCargo(keg)
  world:dealDamage(mia, { amount = 100 })
  room:step(4)
  expect(room:events("cargo.returned"), {
    { holder = cart, count = 1 },
    { holder = hold, count = 2 },
    { holder = keg, count = 3 },
    { holder = mia, count = 4 },
  })
end)

test("a leave ends a hold before the rules hear that she left", function()
  local mia, world, room, player = k.start(nil, {
    game = { carrying = { holdSeconds = 60 } },
    rules = [[
    game.on("cargo.returned", function(world, event) world:addCoins(event.holder, event.count) end)
    game.on("player.left", function(world, event) assert(world:countCargo(event.character) == 0) end)
  ]],
  })
  world:addCargo(mia, k.load("cod eel"))
  player:disconnect()
  player:reconnect()
  player:leave()
  expect({ room:join("mia").character:get("wallet").coins, room:errors() }, { 2, {} })
end)

for name, case in pairs({
  ["emits it"] = { [[world:emit("cargo.returned", { by = "post" })]], own = true },
  ["emits a constant"] = { [[local TOPIC = 'cargo.returned' world:emit(TOPIC, { by = "post" })]], own = true },
  ["joins its name together"] = { [[world:emit("cargo." .. "returned", { by = "post" })]], own = true },
  ["once emitted it"] = { [[-- world:emit("cargo.returned")]] },
  ["emits others by a variable"] = { [[local topic = "tide" world:emit(topic, {})]] },
}) do
  local outcome = case.own and "leaves cargo.returned to" or "emits cargo.returned in"
  test("the room " .. outcome .. " a game that " .. name, function()
    local mia, world, room, player = k.start(nil, {
      rules = 'game.on("cargo.returned", function() end) '
        .. ('game.on("player.dropped", function(world) %s\nend)'):format(case[1]),
    })
    world:addCargo(mia, k.load("cod"))
    player:disconnect()
    room:tick(1)
    expect(room:events("cargo.returned"), { case.own and { by = "post" } or { holder = mia, count = 1 } })
  end)
end
