-- near, zones, interact and walkers.
local k = require("tests.kit")

local function fish(id, x) return k.thing(id, x, nil, { "fish" }) end

test("near lists what is within the radius, nearest first, with ties in id order", function()
  local world = open(k.with({
    fish("far", 5),
    fish("out", -5.01),
    fish("left", -2),
    fish("right", 2),
    fish("here", 0),
    k.thing("rock", 1),
  })).world
  expect(k.join(world:near({ 0, 0, 0 }, 5, { tags = { "fish" } }), "kind"), "here left right far")
  expect(k.join(world:near({ 0, 0, 0 }, 0, { tags = { "fish" } }), "kind"), "here")
  expect(#world:near({ 0, 0, 0 }, 1e6, { tags = { "fish" } }), 5)
end)

test("near's filter is a station's targets", function()
  local mia, world = k.start({ fish("sprat", 1) })
  k.stand(world, mia, 2)
  expect(world:near({ 0, 0, 0 }, 3, { players = true }), { mia })
  expect(world:near({ 0, 0, 0 }, 3), { mia })
  expect(world:near({ 0, 0, 0 }, 3, { players = true, tags = { "fish" } }), { world:find("sprat"), mia })
end)

test("near agrees with a plain search as things move, spawn, go and are undone", function()
  local room = open()
  local world, all = room.world, {}
  local function anywhere() return math.random() * 80 - 40 end
  for round = 1, 120 do
    world:transact(function()
      table.insert(all, world:spawn({ kind = "sprat", at = { anywhere(), 0, anywhere() }, tags = { "fish" } }))
      local other = all[math.random(#all)]
      if other.alive and round % 5 == 0 then world:destroy(other) end
      if other.alive then k.stand(world, other, anywhere(), anywhere()) end
      world:near({ 0, 0, 0 }, 9, { tags = { "fish" } })
      assert(round % 3 > 0)
    end)
    room:tick(round % 2)
    local x, z, radius, count = anywhere(), anywhere(), math.random() * 40, 0
    for entity in world:each("transform") do
      local at = k.spot(entity)
      if (at[1] - x) ^ 2 + (at[3] - z) ^ 2 <= radius ^ 2 then count = count + 1 end
    end
    expect(#world:near({ x, 0, z }, radius, { tags = { "fish" } }), count)
  end
end)

local function bays()
  return {
    game = {
      zones = {
        { id = "pool", center = { 0, 0, 0 }, radius = 2 },
        { id = "slip", center = { 3, 0, 0 }, size = { 4, 2, 2 } },
      },
    },
  }
end

test("entering and leaving a zone are each told once, for each zone", function()
  local mia, world, room, player = k.start(nil, bays())
  k.stand(world, mia, -4)
  player:hold("move", { x = 1, y = 0 })
  room:tick(66)
  expect(
    { room:events("zone.entered"), room:events("zone.left") },
    { { { entity = mia, zone = "pool" }, { entity = mia, zone = "slip" } }, {} }
  )
  room:step(1)
  expect({ room:events("zone.entered"), k.join(room:events("zone.left"), "zone") }, { {}, "pool slip" })
end)

test("a teleport enters and leaves too, and one that is undone does neither", function()
  local mia, world, room = k.start(nil, bays())
  world:transact(function()
    k.stand(world, mia, 0)
    error("undo")
  end)
  room:tick(1)
  expect(room:events("zone.entered"), {})
  k.stand(world, mia, 0)
  room:tick(1)
  k.stand(world, mia, 4.9, 0.9)
  room:tick(1)
  expect(
    { k.join(room:events("zone.entered"), "zone"), k.join(room:events("zone.left"), "zone") },
    { "pool slip", "pool" }
  )
end)

test("a walker sets zones off", function()
  local room = open(k.with({ k.thing("crab", -5, { walker = { speed = 5 } }) }, bays()))
  room.world:walkTo("crab", { -1, 0, 0 })
  room:step(2)
  expect(room:events("zone.entered"), { { entity = room.world:find("crab"), zone = "pool" } })
end)

test("a press on any entity with interact is told, within its range", function()
  local mia, world, room, player = k.start({
    k.thing("bell", 2.5, { interact = { prompt = "Ring" } }),
    k.thing("horn", 6, { interact = { range = 6 } }),
    k.thing("gong", 2.6, { interact = {} }),
    k.thing("rock", 1),
  })
  k.stand(world, mia, 0)
  for _, id in ipairs({ "bell", "horn", "gong", "rock" }) do
    player:interact(id)
  end
  room:tick(1)
  expect(
    room:events("interact"),
    { { character = mia, entity = world:find("bell") }, { character = mia, entity = world:find("horn") } }
  )
end)

test("a press does not cross matches or scopes, reach what is gone, or come from the dead", function()
  local spawns = {}
  for index, id in ipairs({ "rival", "private", "gone", "bell" }) do
    spawns[index] = k.thing(id, 1, { interact = {} })
  end
  local mia, world, room, player = k.start(spawns)
  k.stand(world, mia, 0)
  world:set(mia, "match", { name = "port" })
  world:set("rival", "match", { name = "starboard" })
  world:set("private", "scope", { players = { "noa" } })
  for _, id in ipairs({ "rival", "private", "gone" }) do
    player:interact(id)
  end
  world:destroy("gone")
  room:tick(1)
  world:dealDamage(mia, { amount = 100 })
  player:interact("bell")
  room:tick(1)
  expect(room:events("interact"), {})
end)

local function shore(...)
  local room = open(k.with({ k.thing("crab", 0, { walker = { speed = 2 } }), ... }))
  return room.world:find("crab"), room.world, room
end

local function box(id, x, z, width, depth)
  return { id = id, kind = "rock", at = { x, 0, z }, components = { obstacle = { size = { width, depth } } } }
end

test("a walker goes straight at its speed, stops on the point and says so once", function()
  local crab, world, room = shore()
  world:walkTo(crab, { 3, 0, 4 })
  room:step(1)
  k.about(k.spot(crab)[1], 1.2, 0.05)
  expect(room:events("walk.arrived"), {})
  room:step(3)
  k.about(k.spot(crab)[1], 3, 0.01)
  k.about(k.spot(crab)[3], 4, 0.01)
  expect({ room:events("walk.arrived"), room:events("walk.blocked") }, { { { entity = crab } }, {} })
end)

test("a walker that is already there arrives", function()
  local crab, world, room = shore()
  world:walkTo(crab, { 0, 0, 0 })
  room:tick(2)
  expect(#room:events("walk.arrived"), 1)
end)

test("a walker goes round an obstacle, never through it", function()
  local crab, world, room = shore(box("rock", 4, 0, 2, 6))
  world:walkTo(crab, { 8, 0, 0 })
  for _ = 1, 70 do
    room:tick(6)
    local at = k.spot(crab)
    assert(math.abs(at[1] - 4) > 1.2 or math.abs(at[3]) > 3.2)
  end
  expect(#room:events("walk.arrived"), 1)
end)

test("a walker goes straight through an obstacle of another match, or with a scope", function()
  for trait, fields in pairs({ match = { name = "b" }, scope = { players = { "ida" } } }) do
    local room = open(k.with({
      k.thing("crab", 0, { walker = { speed = 4 }, match = { name = "a" } }),
      k.thing("rock", 4, { obstacle = { size = { 2, 6 } }, [trait] = fields }),
    }, { id = trait }))
    room.world:walkTo("crab", { 8, 0, 0 })
    room:step(1)
    local at = k.spot(room.world:find("crab"))
    k.about(at[1], 4, 0.1)
    expect(at[3], 0)
  end
end)

test("a walker goes round costly ground where that is cheaper, and over it where it is not", function()
  for depth, detours in pairs({ [2] = true, [200] = false }) do
    local room = open(k.with({
      k.thing("crab", 0, { walker = { speed = 4 } }),
      k.thing("mud", 4, { navCost = { size = { 2, depth }, cost = 10 } }),
    }, { id = "mud" .. depth }))
    local crab, widest = room.world:find("crab"), 0
    room.world:walkTo(crab, { 8, 0, 0 })
    for _ = 1, 60 do
      room:tick(4)
      widest = math.max(widest, math.abs(k.spot(crab)[3]))
    end
    expect({ widest > 0.9, #room:events("walk.arrived") }, { detours, 1 })
  end
end)

test("a walker with no way there says so once", function()
  local crab, world, room =
    shore(box("n", 10, -2, 5, 1), box("s", 10, 2, 5, 1), box("w", 8, 0, 1, 5), box("e", 12, 0, 1, 5))
  world:walkTo(crab, { 10, 0, 0 })
  room:step(8)
  expect({ room:events("walk.blocked"), room:events("walk.arrived") }, { { { entity = crab } }, {} })
end)

test("a walker finds a new way when an obstacle is put in its path", function()
  local crab, world, room = shore()
  world:walkTo(crab, { 8, 0, 0 })
  room:step(0.5)
  world:spawn(box("rock", 4, 0, 1, 4))
  room:step(7)
  expect(#room:events("walk.arrived"), 1)
  k.about(k.spot(crab)[1], 8, 0.01)
end)

test("a walker follows an entity that moves, and is blocked when it goes", function()
  local crab, world, room = shore(k.thing("bait", 9), k.thing("lure", -30))
  world:walkTo(crab, "bait")
  room:step(1)
  k.stand(world, "bait", 2, 6)
  room:step(5)
  k.about(k.spot(crab)[3], 6, 1.5)
  expect(#room:events("walk.arrived"), 1)
  world:walkTo(crab, world:find("lure"))
  room:step(1)
  world:destroy("lure")
  room:step(1)
  expect(#room:events("walk.blocked"), 1)
end)

test("a new goal replaces the old, and stopWalking ends a walk in silence", function()
  local crab, world, room = shore()
  world:walkTo(crab, { 1, 0, 0 })
  world:walkTo(crab, { -9, 0, 0 })
  room:step(1)
  world:stopWalking(crab)
  room:step(9)
  k.about(k.spot(crab)[1], -2, 0.05)
  expect({ room:events("walk.arrived"), room:events("walk.blocked") }, { {}, {} })
end)

test("a walker that carries trades at the stations on its way", function()
  local room = open(k.with({
    k.thing("mate", 0, { walker = { speed = 5 }, carrier = { capacity = 2 } }, { "crew" }),
    k.giver("net", 6, { targets = { tags = { "crew" } } }),
  }))
  room.world:addCargo("net", k.load("cod*3"))
  room.world:walkTo("mate", "net")
  room:step(3)
  expect(k.held(room.world, "mate"), "cod cod")
end)

test("a walk goes on after a restart", function()
  local crab, world, room = shore()
  world:walkTo(crab, { 6, 0, 0 })
  room:step(1)
  room:close()
  crab, world, room = shore()
  k.about(k.spot(world:find("crab"))[1], 2, 0.05)
  room:step(2.2)
  k.about(k.spot(crab)[1], 6, 0.01)
  expect(#room:events("walk.arrived"), 1)
end)

test("within says how near is there, and a walker is walking until then", function()
  local crab, world, room = shore()
  world:walkTo(crab, { 9, 0, 0 }, { within = 5 })
  expect(crab:has("walking"), true)
  room:step(3)
  k.about(k.spot(crab)[1], 4, 0.05)
  expect({ crab:has("walking"), #room:events("walk.arrived") }, { false, 1 })
end)

test("scenery enters no zone, and what is removed inside one leaves it", function()
  local room = open(k.with({ k.thing("rock", -1), k.thing("crab", -5) }, bays()))
  local crab = room.world:find("crab")
  k.stand(room.world, crab, -1)
  room:tick(1)
  room.world:destroy(crab)
  room:tick(1)
  local told = { { entity = crab, zone = "pool" } }
  expect({ room:events("zone.entered"), room:events("zone.left") }, { told, told })
end)

test("three hundred walkers each find their way round a wall", function()
  local room = open(k.with({ box("wall", 0, 0, 1, 20) }))
  local goals = {}
  for index = 1, 300 do
    local z = index / 10 - 15
    local crab = room.world:spawn({ kind = "crab", at = { -6, 0, z }, components = { walker = { speed = 6 } } })
    goals[crab] = -z
    room.world:walkTo(crab, { 6, 0, -z })
  end
  room:step(8)
  expect(#room:events("walk.arrived"), 300)
  for crab, z in pairs(goals) do
    k.about(k.spot(crab)[1], 6, 0.01)
    k.about(k.spot(crab)[3], z, 0.01)
  end
end)
