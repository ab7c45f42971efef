-- Whatever play writes, and however the game then changes, the save must open again.
local k = require("tests.kit")

test("an entity spawned in play comes back without what its changed archetype no longer allows", function()
  local function version(components) return { game = { archetypes = { stall = { components = components } } } } end
  local later = { {}, { carrier = { capacity = 2 } } }
  for index, components in ipairs(later) do
    local first, second = version({ cargoStation = { direction = "to-store" } }), version(components)
    first.id, second.id = "port" .. index, "port" .. index
    local room = open(first)
    local entry = k.thing("stall", 0, { cargoStation = { capacity = 3 }, tally = { goal = 4 } })
    entry.archetype = "stall"
    room.world:addCargo(room.world:spawn(entry), k.load("cod eel"))
    room:close()
    local world = open(second).world
    local stall = world:find("stall")
    expect({ stall:has("cargoStation"), stall:get("tally").goal, k.held(world, world) }, { false, 4, "cod eel" })
  end
end)

test("a source too long for a save is refused at the verb", function()
  local mia, world, room = k.start({})
  local saga = ("o"):rep(70000)
  k.fails(function() world:addStatModifier(mia, "pull", { source = saga, flat = 1 }) end, "source")
  k.fails(function() world:dealDamage(mia, { amount = 500, source = saga }) end, "source")
  room:close()
  expect(k.level(k.start({}), "health"), 100)
end)

test("a store that its kept goods took past every capacity can still be returned across a restart", function()
  local spawns = { k.store("hold", 0) }
  local room = open(k.with(spawns))
  room.world:addCargo("hold", k.load("eel*10000"))
  room:close()
  room = open(k.with(spawns, { mode = "deployed", game = { carrying = { kinds = { { name = "cod" } } } } }))
  room.world:addCargo("hold", k.load("cod*2"))
  room:close()
  room = open(k.with(spawns))
  expect(room.world:returnCargo("hold").count, 10002)
  room:close()
  room = open(k.with(spawns))
  room:tick(1)
  expect(room.world:countCargo(room.world), 10002)
end)

test("an entry whose respawn fell due while the game lacked it spawns when it returns", function()
  local spawns = { k.thing("crab", 0, nil, { "respawn" }) }
  local room = open(k.with(spawns))
  room.world:destroy("crab")
  room:close()
  room = open()
  room:step(6)
  room:close()
  expect(open(k.with(spawns)).world:find("crab").id, "e2")
end)

test("a trait that play removed and a scene gave back is still hers at the next join", function()
  local function options() return { game = { start = "quay", scenes = { quay = {}, reef = {} } } } end
  local mia, world, room = k.start({}, options())
  world:remove(mia, "carrier")
  world:enterScene("reef")
  expect(mia:has("carrier"), true)
  room:close()
  expect(k.start({}, options()):get("carrier").capacity, 6)
end)

test("the factory of one of the game's entries cannot change the scene, which would load it twice", function()
  local room = open(k.with({ k.thing("bell", 0) }, {
    game = { start = "quay", scenes = { quay = {}, reef = { spawns = { k.store("wreck", 0) } } } },
    rules = [[game.factory("bell", function(world) world:enterScene("reef") end)]],
  }))
  k.logged(room, "enterScene", "spawning")
  room.world:enterScene("reef")
  expect(room.world:countSpawned(), 1)
end)
