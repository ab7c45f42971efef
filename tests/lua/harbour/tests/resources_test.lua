local k = require("tests.kit")

local function change(world, entity, resource, amount)
  world:changeResource(entity, { resource = resource, amount = amount })
end

--- Options for a game with these resources alone, all on the character.
local function only(resources, id)
  local names = {}
  for index, resource in ipairs(resources) do
    names[index] = resource.name
  end
  return {
    id = id,
    game = { resources = resources, abilities = null, character = { resources = names, abilities = {} } },
  }
end

test("a resource needs only its maximum: it starts full and stands still", function()
  local mia, world, room = k.start()
  expect(mia:get("luck"), { current = 20, maximum = 20, reserved = 0 })
  change(world, mia, "luck", -7)
  room:step(2)
  expect(k.level(mia, "luck"), 13)
  k.fails(function() open(only({ { name = "tide" } }, "bad")) end, "maximum")
end)

test("it starts empty or at a number, where the game says so", function()
  local mia = k.start()
  expect({ k.level(mia, "fury"), k.level(mia, "ward") }, { 0, 12 })
  k.fails(function() open(only({ { name = "tide", maximum = 1, start = "half" } }, "bad")) end, "start")
end)

test("its name is camelCase from a lower-case letter, and no trait's", function()
  for _, name in ipairs({
    "Tide",
    "high-tide",
    "high_tide",
    "9lives",
    "health",
    "stats",
    "tally",
    "wallet",
    "transform",
  }) do
    k.fails(function() open(only({ { name = name, maximum = 1 } })) end, '"' .. name .. '"')
  end
  expect(k.level(k.start(nil, only({ { name = "highTide2", maximum = 4 } })), "highTide2"), 4)
end)

test("a name that is defined again takes the later settings", function()
  local mia = k.start(nil, only({ { name = "tide", maximum = 4, start = 1 }, { name = "tide", maximum = 9 } }))
  expect(mia:get("tide"), { current = 9, maximum = 9, reserved = 0 })
end)

test("regeneration is by the second up to the maximum, and decay down to zero", function()
  local mia, world, room = k.start()
  change(world, mia, "breath", -20)
  change(world, mia, "fury", 10)
  room:step(1.5)
  k.about(k.level(mia, "breath"), 49)
  k.about(k.level(mia, "fury"), 4)
  room:step(2)
  expect({ k.level(mia, "breath"), k.level(mia, "fury") }, { 60, 0 })
end)

test("rates do not depend on the tick rate", function()
  local mia, world, room = k.start(nil, { game = { room = { tickRate = 20 } } })
  change(world, mia, "breath", -20)
  room:tick(20)
  k.about(k.level(mia, "breath"), 46)
end)

test("a spend pauses regeneration for the delay, and each spend starts the pause anew", function()
  local mia, world, room = k.start()
  change(world, mia, "grit", -20)
  room:tick(50)
  change(world, mia, "grit", -5)
  room:tick(59)
  expect(k.level(mia, "grit"), 25)
  room:tick(1)
  k.about(k.level(mia, "grit"), 25.2)
end)

test("a spend at zero pauses it too, and a gain does not", function()
  local mia, world, room = k.start()
  change(world, mia, "grit", -99)
  room:tick(59)
  change(world, mia, "grit", -1)
  room:tick(59)
  expect(k.level(mia, "grit"), 0)
  change(world, mia, "grit", 10)
  room:tick(5)
  k.about(k.level(mia, "grit"), 11)
end)

test("decay is no spend, so it does not pause itself", function()
  local mia, _, room = k.start(nil, only({ { name = "heat", maximum = 100, regen = -6, regenDelaySeconds = 5 } }))
  local before = k.level(mia, "heat")
  room:step(2)
  k.about(k.level(mia, "heat"), before - 12)
end)

test("changeResource keeps between zero and the maximum", function()
  local mia, world = k.start()
  change(world, mia, "ward", 1e9)
  change(world, mia, "luck", -1e9)
  expect({ k.level(mia, "ward"), k.level(mia, "luck") }, { 30, 0 })
  for _, amount in ipairs({ 0 / 0, 1 / 0, "3" }) do
    k.fails(function() change(world, mia, "luck", amount) end, "amount")
  end
end)

test("health is no resource to change or to pay with, deployed or not", function()
  for _, mode in ipairs({ "development", "deployed" }) do
    local mia, world = k.start(nil, { mode = mode, id = mode })
    k.fails(function() change(world, mia, "health", 5) end, "health")
  end
  k.fails(function() open({ game = { abilities = { dive = { cost = { health = 5 } } } } }) end, '"health"')
end)

test("set cannot write a resource, health or coins", function()
  local mia, world = k.start()
  k.fails(function() world:set(mia, "luck", { current = 1 }) end, "changeResource")
  k.fails(function() world:set(mia, "health", { current = 1 }) end, "dealDamage")
  k.fails(function() world:set(mia, "wallet", { coins = 1 }) end, "coins")
  k.fails(function() world:set(mia, "reservations", { haul = { luck = 1 } }) end)
  k.fails(function() world:set(mia, "player", { id = "noa" }) end)
end)

test("a character has the game's resources and her scene's, before player.joined", function()
  local mia, world = k.start(nil, {
    game = { start = "reef", scenes = { reef = { character = { resources = { "squidInk" } } } } },
    rules = [[game.on("player.joined", function(world, event)
      local her = event.character
      world:set(world, "tally", { count = her:get("squidInk").current + her:get("luck").current })
    end)]],
  })
  expect({ world:get("tally").count, mia:has("breath") }, { 29, true })
end)

test("an entry or declareResource gives any entity a resource, and giving it twice changes nothing", function()
  local mia, world, room = k.start({ k.thing("squid", 0, { resources = { "squidInk", "breath" } }) })
  local squid = world:find("squid")
  expect({ mia:get("squidInk"), squid:get("luck") }, {})
  change(world, squid, "breath", -12)
  world:declareResource(squid, "breath")
  world:declareResource(squid, "ward")
  room:step(1)
  k.about(k.level(squid, "breath"), 54)
  expect({ k.level(squid, "squidInk"), k.level(squid, "ward") }, { 9, 12 })
end)

test("changing a resource that the entity lacks gives it none", function()
  local mia, world = k.start()
  pcall(change, world, mia, "squidInk", 3)
  expect(mia:has("squidInk"), false)
end)

test("an unknown resource is named at load, and at the call in development", function()
  k.fails(function() open({ game = { abilities = { dive = { cost = { breth = 1 } } } } }) end, '"breth"', '"breath"')
  k.fails(function() open({ game = { character = { resources = { "luk" } } } }) end, '"luk"', '"luck"')
  local mia, world = k.start()
  k.fails(function() world:checkCost(mia, { grot = 1 }) end, '"grot"', '"grit"')
  k.fails(function() world:reserveCost(mia, "haul", { grot = 1 }) end, '"grot"')
  k.fails(function() change(world, mia, "grot", 1) end, '"grot"')
  k.fails(function() world:declareResource(mia, "grot") end, '"grot"')
end)

test("a deployed room reads an unknown resource as none, and logs the call and the system once", function()
  local mia, world, room = k.start(nil, {
    mode = "deployed",
    rules = [[
    game.system{ name = "toll", run = function(world)
      for character in world:each("player") do
        world:set(world, "tally", { label = world:checkCost(character, { grot = 1 }) })
      end
    end }
  ]],
  })
  room:tick(5)
  k.logged(room, "grot", "checkCost", "toll")
  expect(world:get("tally").label, "grot")
  expect({ world:reserveCost(mia, "haul", { luck = 1, grot = 1 }), k.level(mia, "luck") }, { "grot", 20 })
  change(world, mia, "grot", 1)
  room:errors()
end)

test("checkCost names the first that is short, in the game's order, and spends nothing", function()
  local mia, world = k.start()
  expect(world:checkCost(mia, { luck = 20, breath = 60 }), nil)
  expect(world:checkCost(mia, { luck = 21, ward = 13, breath = 1 }), "ward")
  expect(
    { world:checkCost(mia, { squidInk = 1 }), world:checkCost(mia, {}), k.level(mia, "luck") },
    { "squidInk", nil, 20 }
  )
  k.fails(function() world:checkCost(mia, { luck = -1 }) end, "luck")
end)

test("paying forgives a billionth of rounding, and leaves no debt", function()
  local mia, world = k.start()
  expect({ world:checkCost(mia, { luck = 20 + 5e-10 }), world:checkCost(mia, { luck = 20 + 1e-8 }) }, { nil, "luck" })
  world:reserveCost(mia, "haul", { luck = 20 + 5e-10 })
  expect(k.level(mia, "luck"), 0)
end)

test("reserveCost holds all of a cost or none, and answers what fell short", function()
  local mia, world = k.start()
  expect(world:reserveCost(mia, "haul", { breath = 10, luck = 25 }), "luck")
  expect(mia:get("breath"), { current = 60, maximum = 60, reserved = 0 })
  expect(world:reserveCost(mia, "haul", { breath = 10, luck = 5 }), nil)
  expect({ mia:get("breath").reserved, mia:get("luck") }, { 10, { current = 15, maximum = 20, reserved = 5 } })
end)

test("each key has its own hold, and reserved is their sum", function()
  local mia, world = k.start()
  world:reserveCost(mia, "haul", { luck = 3 })
  world:reserveCost(mia, "brace", { luck = 4, ward = 2 })
  expect(
    { mia:get("luck").reserved, mia:get("reservations") },
    { 7, { haul = { luck = 3 }, brace = { luck = 4, ward = 2 } } }
  )
  world:refundCost(mia, "haul")
  world:commitCost(mia, "brace")
  expect({ mia:get("luck"), k.level(mia, "ward") }, { { current = 16, maximum = 20, reserved = 0 }, 10 })
  expect(mia:get("reservations") or {}, {})
end)

test("fractions leave nothing reserved once they are settled", function()
  local mia, world = k.start()
  world:reserveCost(mia, "haul", { luck = 0.1 })
  world:reserveCost(mia, "brace", { luck = 0.2 })
  world:commitCost(mia, "haul")
  world:commitCost(mia, "brace")
  expect(mia:get("luck").reserved, 0)
end)

test("settling a key that holds nothing does nothing", function()
  local mia, world, room = k.start()
  local before = room:hash()
  world:commitCost(mia, "haul")
  world:refundCost(mia, "brace")
  expect(room:hash(), before)
end)

test("a commit pauses regeneration, and a hold and a refund do not", function()
  local mia, world, room = k.start()
  change(world, mia, "grit", -40)
  room:tick(59)
  world:reserveCost(mia, "haul", { grit = 5 })
  room:tick(5)
  k.about(k.level(mia, "grit"), 6)
  world:refundCost(mia, "haul")
  room:tick(5)
  k.about(k.level(mia, "grit"), 12)
  world:reserveCost(mia, "haul", { grit = 5 })
  world:commitCost(mia, "haul")
  room:tick(30)
  k.about(k.level(mia, "grit"), 7)
end)

test("regeneration stops short of a hold, a gain does not, and neither regeneration nor a refund lowers", function()
  local mia, world, room = k.start()
  change(world, mia, "breath", -6)
  world:reserveCost(mia, "haul", { breath = 20 })
  world:reserveCost(mia, "brace", { breath = 10 })
  room:step(3)
  expect(k.level(mia, "breath"), 30)
  change(world, mia, "breath", 100)
  room:step(1)
  expect(k.level(mia, "breath"), 60)
  world:refundCost(mia, "haul")
  expect(mia:get("breath"), { current = 60, maximum = 60, reserved = 10 })
end)

test("a refund fills no further than the maximum less the other holds", function()
  local mia, world = k.start()
  world:reserveCost(mia, "haul", { luck = 8 })
  world:reserveCost(mia, "brace", { luck = 6 })
  change(world, mia, "luck", 5)
  world:refundCost(mia, "haul")
  expect(k.level(mia, "luck"), 14)
end)

test("a key must be declared, and the cast's key is no one else's", function()
  local mia, world = k.start()
  k.fails(function() world:reserveCost(mia, "hual", { luck = 1 }) end, '"hual"', '"haul"')
  k.fails(function() world:commitCost(mia, "ability:cast") end, "ability:cast")
  k.fails(function() world:refundCost(mia, "ability:cast") end, "ability:cast")
  k.fails(function() open({ id = "bad", game = { reservations = { "ability:cast" } } }) end, '"ability:cast"')
end)

test("reserving under a key that holds throws in development, and keeps the first hold when deployed", function()
  for _, mode in ipairs({ "development", "deployed" }) do
    local mia, world, room = k.start(nil, { mode = mode, id = mode })
    world:reserveCost(mia, "brace", { luck = 2 })
    local passed, message = pcall(world.reserveCost, world, mia, "brace", { luck = 9 })
    expect({ passed, mia:get("reservations") }, { mode == "deployed", { brace = { luck = 2 } } })
    k.says(passed and room:errors()[1] or message, '"brace"')
  end
end)

test("the maximum is the base of a stat: a higher one refills nothing", function()
  local mia, world, room = k.start()
  expect(world:readStat(mia, "maxLuck"), 20)
  world:addStatModifier(mia, "maxLuck", { source = "charm", percent = 0.5 })
  room:tick(1)
  expect(mia:get("luck"), { current = 20, maximum = 30, reserved = 0 })
end)

test("a lower maximum clamps what she has, and leaves holds alone", function()
  local mia, world, room = k.start()
  world:reserveCost(mia, "haul", { luck = 8 })
  world:setStatBase(mia, "maxLuck", 5)
  room:tick(1)
  expect(mia:get("luck"), { current = 5, maximum = 5, reserved = 8 })
  world:addStatModifier(mia, "maxLuck", { source = "curse", flat = -50 })
  room:tick(1)
  expect({ k.level(mia, "luck"), mia:get("luck").maximum }, { 0, 0 })
end)

test("a timed modifier's maximum ends with it", function()
  local mia, world, room = k.start()
  world:addStatModifier(mia, "maxLuck", { source = "clover", flat = 10, seconds = 1 })
  room:tick(1)
  change(world, mia, "luck", 10)
  expect(k.level(mia, "luck"), 30)
  room:step(1)
  expect(mia:get("luck"), { current = 20, maximum = 20, reserved = 0 })
end)

test("a regeneration stat takes the place of the defined rate, and a modifier starts from that rate", function()
  local mia, world, room = k.start()
  change(world, mia, "breath", -60)
  change(world, mia, "luck", -20)
  world:addStatModifier(mia, "breathRegen", { source = "gills", more = 1 })
  world:setStatBase(mia, "luckRegen", 3)
  room:step(1)
  k.about(k.level(mia, "breath"), 12)
  k.about(k.level(mia, "luck"), 3)
  world:removeStatModifiers(mia, "gills")
  room:step(1)
  k.about(k.level(mia, "breath"), 18)
end)

test("a predicted system runs for each player, and its spend pauses that same tick's regeneration", function()
  local mia, _, room, player = k.start(nil, {
    predicted = [[
    game.predictedSystem{ name = "row", run = function(world, character)
      if world:input(character).row then
        world:changeResource(character, { resource = "grit", amount = -30 * world.deltaSeconds })
      end
    end }
  ]],
  })
  local noa = room:join("noa").character
  player:hold("row", true)
  room:step(1)
  k.about(k.level(mia, "grit"), 20)
  expect(k.level(noa, "grit"), 50)
  player:hold("row", false)
  room:step(1.5)
  k.about(k.level(mia, "grit"), 26, 0.21)
end)

test("a resources save counts holds as hers and leaves out what is not saved", function()
  local mia, world, room = k.start()
  change(world, mia, "luck", -5)
  world:reserveCost(mia, "haul", { luck = 4 })
  local save = world:readResourcesSave(mia)
  expect(save, { breath = 60, fury = 0, grit = 50, luck = 15 })
  local noa = room:join("noa").character
  save.breath = 999
  world:restoreResources(noa, save)
  expect({ noa:get("luck"), k.level(noa, "breath") }, { { current = 15, maximum = 20, reserved = 0 }, 60 })
end)

test("a stat is its base and flats, times its percents, times each more", function()
  local mia, world = k.start({ k.thing("shark", 0, { stats = { bite = 8 } }) })
  world:addStatModifier("shark", "bite", { source = "teeth", flat = 2, percent = 0.5, more = 1 })
  world:addStatModifier("shark", "bite", { source = "age", flat = 10, percent = -0.25, more = -0.5 })
  expect({ world:readStat("shark", "bite"), world:readStat(mia, "moveSpeed") }, { 25, 5 })
  world:setStatBase("shark", "bite", 28)
  expect(world:readStat("shark", "bite"), 50)
end)

test("one source's modifiers stack unless they replace, and leave together", function()
  local mia, world = k.start()
  world:setStatBase(mia, "aim", 1)
  world:addStatModifier(mia, "aim", { source = "rum", flat = 2 })
  world:addStatModifier(mia, "aim", { source = "rum", flat = 2 })
  world:addStatModifier(mia, "moveSpeed", { source = "rum", flat = -1 })
  world:addStatModifier(mia, "aim", { source = "glass", flat = 100 })
  expect(world:readStat(mia, "aim"), 105)
  world:addStatModifier(mia, "aim", { source = "rum", flat = 7, replace = true })
  expect({ world:readStat(mia, "aim"), world:readStat(mia, "moveSpeed") }, { 108, 4 })
  world:removeStatModifiers(mia, "rum")
  expect({ world:readStat(mia, "aim"), world:readStat(mia, "moveSpeed") }, { 101, 5 })
end)

test("a timed modifier of n ticks ends n ticks on", function()
  local mia, world, room = k.start()
  world:addStatModifier(mia, "moveSpeed", { source = "gust", flat = 1, seconds = 0.5 })
  room:tick(29)
  expect(world:readStat(mia, "moveSpeed"), 6)
  room:tick(1)
  expect(world:readStat(mia, "moveSpeed"), 5)
end)

test("a stat that overflows puts no infinity into the world", function()
  local mia, world, room, player = k.start()
  for _, stat in ipairs({ "moveSpeed", "maxLuck", "breathRegen" }) do
    for _ = 1, 3 do
      pcall(world.addStatModifier, world, mia, stat, { source = "bug", more = 1e300 })
    end
  end
  player:hold("move", { x = 1, y = 0 })
  room:tick(2)
  for _, number in ipairs({ k.spot(mia)[1], k.spot(mia)[3], mia:get("velocity").z, mia:get("luck").maximum }) do
    assert(math.abs(number) < math.huge)
  end
  player:leave()
  assert(room:join("mia").character.alive)
end)
