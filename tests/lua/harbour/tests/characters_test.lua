-- Seats, inputs, movement, health and coins.
local k = require("tests.kit")

test("a character starts at the game's point, whole and penniless", function()
  local mia = k.start()
  expect(
    { k.spot(mia), mia:get("health"), mia:get("wallet") },
    { { 50, 0, 50 }, { current = 100, maximum = 100 }, { coins = 0 } }
  )
  expect(
    { mia:get("player").id, mia:get("player").connected, mia:get("velocity") },
    { "mia", true, { x = 0, y = 0, z = 0 } }
  )
end)

test("she has the name that she joined with, until the game gives her another", function()
  local room = open()
  local mia = room:join("mia", "Mia <b>").character
  expect(mia:get("player").name, "Mia <b>")
  room.world:setPlayerName(mia, "Captain")
  expect(mia:get("player").name, "Captain")
end)

test("joining, dropping, resuming and leaving are each told once", function()
  local mia, world, room, player =
    k.start(nil, { rules = k.diary("player.joined", "player.dropped", "player.resumed", "player.left") })
  player:disconnect()
  player:reconnect()
  player:leave()
  expect(world:get("tally").label, "player.joined player.dropped player.resumed player.left")
  expect({ room:events("player.left"), mia.alive }, { { { character = mia } }, false })
end)

test("a handler of player.left can still read her, and pay her", function()
  local _, _, room, player = k.start(nil, {
    rules = [[
    game.on("player.left", function(world, event)
      world:addCoins(event.character, #event.character:get("player").id)
    end)
  ]],
  })
  player:leave()
  expect(room:join("mia").character:get("wallet").coins, 3)
end)

test("a dropped player keeps her seat for reconnectSeconds, and then has left", function()
  local mia, _, room, player = k.start(nil, { game = { room = { maxPlayers = 1, reconnectSeconds = 1 } } })
  player:disconnect()
  room:tick(55)
  expect({ pcall(room.join, room, "noa") }, { false, "room-full" })
  expect(mia.alive, true)
  room:tick(6)
  expect({ mia.alive, #room:events("player.left") }, { false, 1 })
  player:reconnect()
  assert(player.character ~= mia)
end)

test("velocity is the move times her speed at once, with +y ahead along -z", function()
  local mia, world, room, player = k.start(nil, { game = { character = { speed = 4 } } })
  player:hold("move", { x = 0.5, y = 0.25 })
  room:tick(1)
  expect(mia:get("velocity"), { x = 2, y = 0, z = -1 })
  world:addStatModifier(mia, "moveSpeed", { source = "wind", percent = 1 })
  player:hold("move", { x = -30, y = -40 })
  room:tick(1)
  k.about(mia:get("velocity").x, -4.8)
  k.about(mia:get("velocity").z, 6.4)
  player:hold("move", { x = 0, y = 0 })
  room:tick(1)
  expect(mia:get("velocity"), { x = 0, y = 0, z = 0 })
end)

test("a huge move is no faster", function()
  local mia, _, room, player = k.start()
  player:hold("move", { x = 1e308, y = 0 })
  room:step(1)
  k.about(k.spot(mia)[1], 55)
end)

test("a held input stays until it changes, and a press shows for one tick", function()
  local mia, world, room, player = k.start(nil, {
    rules = [[
    game.system{ name = "watch", run = function(world)
      for character in world:each("player") do world:emit("input", world:input(character)) end
    end }
  ]],
  })
  player:hold("row", 0.5)
  player:press("hail")
  room:tick(2)
  local still = { x = 0, y = 0 }
  expect(room:events("input"), {
    { move = still, row = false, hail = false },
    { move = still, row = 0.5, hail = true },
    { move = still, row = 0.5, hail = false },
  })
  room:step(2)
  expect(world:input(mia).row, 0.5)
end)

test("a dropped character stops", function()
  local mia, _, room, player = k.start()
  player:hold("move", { x = 1, y = 0 })
  room:tick(3)
  player:disconnect()
  local stopped = k.spot(mia)
  room:step(1)
  expect(k.spot(mia), stopped)
end)

test("a body slides along a box", function()
  local mia, world, room, player = k.start({ k.thing("wall", 3, { obstacle = { size = { 2, 100 } } }) })
  k.stand(world, mia, 0)
  player:hold("move", { x = 0.6, y = 0.8 })
  room:step(2)
  k.about(k.spot(mia)[1], 1.65, 1e-3)
  k.about(k.spot(mia)[3], -8, 1e-3)
end)

test("a body slides round a post, and never enters it", function()
  local mia, world, room, player = k.start({ k.thing("bollard", 3, { obstacle = { radius = 1 } }) })
  k.stand(world, mia, 0, 0.3)
  player:hold("move", { x = 1, y = 0 })
  for _ = 1, 120 do
    room:tick(1)
    local at = k.spot(mia)
    assert(math.sqrt((at[1] - 3) ^ 2 + at[3] ^ 2) > 1.35 - 1e-6)
  end
  assert(k.spot(mia)[1] > 5)
end)

test("no speed carries a body through a thin wall or out of a corner", function()
  local side = k.thing("side", 0, { obstacle = { size = { 100, 0.1 } } })
  side.at = { 0, 0, -3 }
  local mia, world, room, player = k.start({ k.thing("pane", 3, { obstacle = { size = { 0.1, 100 } } }), side })
  k.stand(world, mia, 0)
  world:setStatBase(mia, "moveSpeed", 200)
  player:hold("move", { x = 1, y = 1 })
  room:step(0.5)
  k.about(k.spot(mia)[1], 2.6, 0.01)
  k.about(k.spot(mia)[3], -2.6, 0.01)
end)

test("an obstacle that is removed stops no one", function()
  local mia, world, room, player = k.start({ k.thing("gate", 2, { obstacle = { size = { 1, 9 } } }) })
  k.stand(world, mia, 0)
  player:hold("move", { x = 1, y = 0 })
  room:step(1)
  world:remove("gate", "obstacle")
  room:step(1)
  k.about(k.spot(mia)[1], 6.15, 0.01)
end)

test("a scene's bounds keep her on the ground", function()
  local mia, _, room, player = k.start(nil, {
    game = {
      start = "raft",
      scenes = {
        raft = {
          bounds = { center = { 0, 0, 0 }, size = { 8, 1, 8 } },
          character = { at = { 0, 0, 0 } },
        },
      },
    },
  })
  player:hold("move", { x = 1, y = 0 })
  room:step(3)
  k.about(k.spot(mia)[1], 3.8, 0.21)
end)

test("damage and healing keep health between zero and its maximum", function()
  local mia, world = k.start(nil, { game = { character = { health = { maximum = 40 } } } })
  world:dealDamage(mia, { amount = 12.5 })
  expect(mia:get("health"), { current = 27.5, maximum = 40 })
  world:dealHealing(mia, { amount = 99 })
  expect(k.level(mia, "health"), 40)
  for _, amount in ipairs({ -1, 0 / 0, 1 / 0 }) do
    k.fails(function() world:dealDamage(mia, { amount = amount }) end, "amount")
    k.fails(function() world:dealHealing(mia, { amount = amount }) end, "amount")
  end
end)

test("health regenerates only where the game says, and a hit pauses it", function()
  local mia, world, room =
    k.start({ k.thing("crab", 0, { health = { maximum = 30, regen = 6, regenDelaySeconds = 2 } }) })
  local crab = world:find("crab")
  world:dealDamage(mia, { amount = 20 })
  world:dealDamage(crab, { amount = 20 })
  room:tick(119)
  expect({ k.level(mia, "health"), k.level(crab, "health") }, { 80, 10 })
  room:step(1)
  k.about(k.level(crab, "health"), 16)
end)

test("anything but a character is destroyed at zero, and its death names the source once", function()
  local mia, world, room = k.start(
    { k.thing("crab", 0, { health = { maximum = 5 }, tally = { count = 3 } }, { "shelled" }) },
    {
      rules = [[game.on("entity.died", function(world, event)
        world:addCoins(event.source, event.entity:get("tally").count)
      end)]],
    }
  )
  local crab = world:find("crab")
  world:dealDamage(crab, { amount = 9, source = mia })
  world:dealDamage(crab, { amount = 9 })
  room:tick(2)
  expect(
    { room:events("entity.died"), room:events("entity.despawned") },
    { { { entity = crab, source = mia } }, { { entity = crab } } }
  )
  expect({ crab.alive, crab.kind, crab.tags, mia:get("wallet").coins }, { false, "crab", { "shelled" }, 3 })
end)

test("healing revives no one, even in the tick of the blow", function()
  local mia, world, room = k.start(nil, { game = { character = { health = { regen = 50 } } } })
  world:dealDamage(mia, { amount = 100 })
  world:dealHealing(mia, { amount = 100 })
  room:step(1)
  expect({ k.level(mia, "health"), #room:events("entity.died") }, { 0, 1 })
end)

test("a dead character lies still, then respawns as herself with everything at its start", function()
  local mia, world, room, player = k.start(nil, { game = { character = { respawnSeconds = 1 } } })
  k.stand(world, mia, 3)
  world:changeResource(mia, { resource = "luck", amount = -9 })
  world:changeResource(mia, { resource = "ward", amount = 9 })
  world:reserveCost(mia, "haul", { luck = 2 })
  world:addCoins(mia, 5)
  world:dealDamage(mia, { amount = 100 })
  player:hold("move", { x = 1, y = 0 })
  room:tick(59)
  expect({ k.spot(mia), mia.alive, room:events("character.respawned") }, { { 3, 0, 0 }, true, {} })
  player:hold("move", { x = 0, y = 0 })
  room:tick(2)
  expect(
    { room:events("character.respawned"), k.spot(mia), k.level(mia, "health") },
    { { { character = mia } }, { 50, 0, 50 }, 100 }
  )
  expect(
    { mia:get("luck"), k.level(mia, "ward"), mia:get("wallet").coins },
    { { current = 20, maximum = 20, reserved = 0 }, 12, 5 }
  )
end)

test("respawnCharacter cuts the wait short, and she respawns once", function()
  local mia, world, room = k.start()
  world:dealDamage(mia, { amount = 100 })
  room:tick(1)
  world:respawnCharacter(mia)
  room:tick(1)
  expect(k.level(mia, "health"), 100)
  room:step(4)
  expect(#room:events("character.respawned"), 1)
end)

test("one who leaves while dead does not stay dead", function()
  local mia, world, room, player = k.start()
  world:dealDamage(mia, { amount = 100 })
  room:tick(1)
  player:leave()
  mia = room:join("mia").character
  room:step(4)
  expect(k.level(mia, "health"), 100)
end)

test("a script cannot destroy a player's character", function()
  local mia, world = k.start()
  k.fails(function() world:destroy(mia) end)
  pcall(world.despawn, world, mia)
  pcall(world.remove, world, mia, "player")
  expect({ mia.alive, mia:has("player") }, { true, true })
end)

test("coins are whole, and spendCoins takes all of a price or none", function()
  local mia, world = k.start()
  world:addCoins(mia, 10)
  expect({ world:spendCoins(mia, 11), world:spendCoins(mia, 10), world:spendCoins(mia, 0) }, { false, true, true })
  for _, amount in ipairs({ -1, 0.5, 0 / 0, 1 / 0, "1" }) do
    k.fails(function() world:addCoins(mia, amount) end)
    k.fails(function() world:spendCoins(mia, amount) end)
  end
  expect(mia:get("wallet").coins, 0)
end)

test("a wallet holds 2^53 - 1 exactly, through a save, and no more", function()
  local mia, world, room, player = k.start()
  local most = (1 << 53) - 1
  world:addCoins(mia, most - 1)
  k.fails(function() world:addCoins(mia, 2) end)
  world:addCoins(mia, 1)
  player:leave()
  expect(tostring(room:join("mia").character:get("wallet").coins), "9007199254740991")
end)

test("findWalletHolder climbs the owners, and a ring of owners has none", function()
  local mia, world = k.start({ k.thing("boat", 0), k.thing("oar", 0), k.thing("till", 0, { wallet = { coins = 2 } }) })
  world:set("oar", "owner", { entity = world:find("boat") })
  world:set("till", "owner", { entity = mia })
  expect(world:findWalletHolder("oar"), nil)
  world:set("boat", "owner", { entity = mia })
  expect(
    { world:findWalletHolder("oar"), world:findWalletHolder(mia), world:findWalletHolder("till") },
    { mia, mia, world:find("till") }
  )
  pcall(world.set, world, "boat", "owner", { entity = world:find("oar") })
  assert(world:findWalletHolder("oar") ~= world:find("oar"))
end)

test("a character that has stood still is stopped again, and walks at each speed that its stats give", function()
  local mia, world, room, player = k.start({})
  local function speed()
    room:tick(1)
    return mia:get("velocity").x
  end
  room:tick(3)
  world:set(mia, "velocity", { x = 2 })
  expect(speed(), 0)
  player:hold("move", { x = 1, y = 0 })
  expect(speed(), 5)
  world:addStatModifier(mia, "moveSpeed", { flat = 1, seconds = 10 })
  expect(speed(), 6)
  world:addStatModifier(mia, "moveSpeed", { flat = 2, seconds = 1 })
  expect(speed(), 8)
  room:step(1)
  expect(speed(), 6)
  world:setStatBase(mia, "moveSpeed", 1)
  expect(speed(), 2)
end)
