local k = require("tests.kit")

local function crab(id, x) return { id = id, kind = "crab", at = { x or 0, 0, 0 }, tags = { "respawn" } } end

local function kinds(world)
  local found = {}
  for entity in world:each("transform") do
    table.insert(found, entity)
  end
  return k.join(found, "kind")
end

test("the project's entries spawn in their order, then the scene's, before room.opened", function()
  local room = open(k.with({ k.thing("mast", 0), k.thing("bell", 0) }, {
    game = { start = "quay", scenes = { quay = { spawns = { k.thing("crane", 0) } } } },
    rules = k.diary("spawn.spawned", "room.opened"),
  }))
  local spawned = room:events("spawn.spawned")
  expect({ k.join(spawned, "entity"), k.join(spawned, "kind"), room.world.tick }, { "e1 e2 e3", "mast bell crane", 0 })
  expect(room.world:get("tally").label, "spawn.spawned spawn.spawned spawn.spawned room.opened")
end)

test("an authored entry with no kind or no valid place is skipped, and uses no id", function()
  local world = open(k.with({
    { kind = "fog" },
    { at = { 0, 0, 0 } },
    { kind = 7, at = { 0, 0, 0 } },
    { kind = "fog", at = { 1, 2 } },
    { kind = "fog", at = "here" },
    k.thing("buoy", 0),
  })).world
  expect({ world:countSpawned(), world:find("buoy").id }, { 1, "e1" })
end)

test("spawn answers nil for a malformed entry", function()
  local world = open().world
  for _, entry in ipairs({
    {},
    { kind = "fog" },
    { kind = true, at = { 0, 0, 0 } },
    { kind = "fog", at = { 0, "0", 0 } },
    { kind = "fog", at = { 0, 0 / 0, 0 } },
    { kind = "fog", at = {} },
    { kind = "fog", at = { entity = "nobody" } },
  }) do
    expect(world:spawn(entry), nil)
  end
  expect(world:spawn(k.thing("buoy", 0)).id, "e1")
end)

test("a kind with no factory is a bare entity, at its place and turn", function()
  local room = open()
  local buoy = room.world:spawn({ kind = "buoy", at = { 1, 2, 3 }, yaw = -1.5, tags = { "red", "lit" } })
  room:tick(1)
  expect(
    { buoy.kind, buoy.tags, buoy:get("transform") },
    { "buoy", { "red", "lit" }, { x = 1, y = 2, z = 3, yaw = -1.5 } }
  )
  expect(room:events("spawn.spawned"), { { entity = buoy, kind = "buoy", tags = { "red", "lit" } } })
end)

test("a component that names no trait reads back as plain data", function()
  local world = open(
    k.with({ k.thing("chest", 0, { depth = 12, lid = { shut = true }, cursed = false }), k.thing("rock", 0) })
  ).world
  local chest = world:find("chest")
  expect(
    { chest:get("depth"), chest:get("lid"), chest:get("cursed"), chest:has("cursed") },
    { 12, { shut = true }, false, true }
  )
  expect({ world:find("rock"):get("depth"), world:find("rock"):has("depth") }, { nil, false })
  for found in world:each("depth") do
    expect(found, chest)
  end
end)

test("a component with a wrong field is an error at load, and at the call", function()
  k.fails(function() open(k.with({ k.thing("sign", 0, { tally = { cont = 1 } }) })) end, '"cont"', '"count"')
  local world = open().world
  local passed, sign = pcall(world.spawn, world, k.thing("sign", 0, { tally = { count = "one" } }))
  expect({ passed and sign or nil, world:countSpawned() }, { nil, 0 })
end)

test("two authored entries that are alive together cannot share an id", function()
  local buoy = k.thing("buoy", 0)
  k.fails(function() open(k.with({ buoy, buoy })) end, '"buoy"')
  k.fails(function() open(k.with({ buoy }, { game = { scenes = { quay = { spawns = { buoy } } } } })) end, '"buoy"')
  local world =
    open({ game = { start = "quay", scenes = { quay = { spawns = { buoy } }, reef = { spawns = { buoy } } } } }).world
  expect(world:countSpawned(), 1)
end)

test("a place in a zone is inside it, and follows the room's seed", function()
  local function scatter(id, seed)
    local world = open({
      id = id,
      seed = seed,
      game = { zones = { { id = "bay", center = { -10, 0, 4 }, size = { 6, 2, 2 } } } },
    }).world
    local spots, west, east = {}, 0, -20
    for index = 1, 60 do
      spots[index] = k.spot(world:spawn({ kind = "cork", at = { zone = "bay" } }))
      assert(
        math.abs(spots[index][1] + 10) <= 3 and math.abs(spots[index][2]) <= 1 and math.abs(spots[index][3] - 4) <= 1
      )
      west, east = math.min(west, spots[index][1]), math.max(east, spots[index][1])
    end
    assert(east - west > 4)
    return spots
  end
  local first = scatter("a", 5)
  expect(scatter("b", 5), first)
  assert(scatter("c", 6)[1][1] ~= first[1][1])
end)

test("a place beside an entity follows where it now is, under any of its names", function()
  local world = open(
    k.with({ k.thing("mast", 2), { id = "flag", kind = "flag", at = { entity = "mast", offset = { 0, 9, 0 } } } })
  ).world
  expect(k.spot(world:find("flag")), { 2, 9, 0 })
  k.stand(world, "mast", 7, 1)
  for _, name in ipairs({ "mast", "e1", world:find("mast") }) do
    expect(k.spot(world:spawn({ kind = "gull", at = { entity = name } })), { 7, 0, 1 })
  end
end)

test("components are laid over an archetype's field by field, through extends, and tags are joined", function()
  local world = open({
    game = {
      archetypes = {
        hull = {
          tags = { "floats" },
          components = { tally = { count = 1, goal = 2, label = "hull" }, health = { maximum = 9 } },
        },
        skiff = { extends = "hull", tags = { "small" }, components = { tally = { goal = 20 } } },
      },
    },
  }).world
  local boat = world:spawn({
    kind = "boat",
    at = { 0, 0, 0 },
    archetype = "skiff",
    tags = { "small", "mine" },
    components = { tally = { label = "Dot" } },
  })
  local tags = boat.tags
  table.sort(tags)
  expect(
    { boat:get("tally"), k.level(boat, "health"), tags },
    { { count = 1, goal = 20, label = "Dot" }, 9, { "floats", "mine", "small" } }
  )
end)

test("an archetype that is missing, or extends itself, is named at load", function()
  k.fails(
    function() open({ game = { archetypes = { a = { extends = "b" }, b = { extends = "a" } } } }) end,
    "game.json:"
  )
  k.fails(
    function()
      open(
        k.with({ { kind = "boat", at = { 0, 0, 0 }, archetype = "hul" } }, { game = { archetypes = { hull = {} } } })
      )
    end,
    '"hul"',
    '"hull"'
  )
end)

test("a factory is given the placed entity and its entry, for authored entries too", function()
  local world = open(k.with({ k.thing("pot", 4, { tally = { goal = 2 } }) }, {
    rules = [[
    game.factory("pot", function(world, entity, entry)
      world:set(entity, "tally", { count = entity:get("transform").x + entity:get("tally").goal, label = entry.id })
    end)
  ]],
  })).world
  expect(world:find("pot"):get("tally"), { count = 6, goal = 2, label = "pot" })
end)

test("a factory that throws spawns nothing, uses no id and is logged", function()
  local room = open({
    rules = [[
    game.factory("wreck", function(world)
      world:spawn({ kind = "plank", at = { 0, 0, 0 } })
      error("it sank")
    end)
  ]],
  })
  expect(room.world:spawn(k.thing("wreck", 0)), nil)
  k.logged(room, "rules.lua:3", "it sank")
  room:tick(1)
  expect({ room:events("spawn.spawned"), room.world:spawn(k.thing("buoy", 0)).id }, { {}, "e1" })
end)

test("the cap counts neither characters nor pending respawns, and holds for authored entries", function()
  local _, world, room = k.start({ crab("a"), crab("b"), crab("c") }, { game = { spawning = { maxEntities = 2 } } })
  expect({ world:countSpawned(), world:find("c"), world:spawn(crab("d")) }, { 2 })
  world:destroy("a")
  room:tick(1)
  expect({ world:countSpawned(), world:spawn(crab("d")).id }, { 1, "e4" })
end)

test("a factory cannot carry a room past the cap", function()
  local world = open({
    game = { spawning = { maxEntities = 3 } },
    rules = [[
    game.factory("polyp", function(world) world:spawn({ kind = "polyp", at = { 0, 0, 0 } }) end)
  ]],
  }).world
  world:spawn({ kind = "polyp", at = { 0, 0, 0 } })
  expect(world:countSpawned(), 3)
end)

test("specOf gives a copy of the entry, and nil for what no entry made", function()
  local mia, world = k.start()
  local entry = { kind = "buoy", at = { 1, 0, 1 }, components = { tally = { count = 2 } } }
  local buoy = world:spawn(entry)
  world:specOf(buoy).kind = "changed"
  world:set(buoy, "tally", { count = 9 })
  expect({ world:specOf(buoy), world:specOf(mia), world:specOf("e99") }, { entry })
  world:despawn(buoy)
  expect(world:specOf(buoy.id), nil)
end)

test("spawn.request spawns its payload, from a script too, and a bad one is passed over", function()
  local room = open({
    rules = [[
    game.on("storm", function(world) world:emit("spawn.request", { kind = "driftwood", at = { 1, 0, 1 } }) end)
  ]],
  })
  for _, payload in ipairs({ {}, { kind = "fog" }, { kind = "fog", at = { 0, 0, 0 }, components = { tally = 3 } } }) do
    room.world:emit("spawn.request", payload)
  end
  room.world:emit("storm", {})
  room:tick(1)
  expect({ kinds(room.world), #room:warnings() }, { "driftwood", 1 })
end)

test("a destroyed entity tagged respawn comes back in five seconds, as new", function()
  local room = open(k.with({ crab("red", 3), k.thing("rock", 0) }))
  local world, old = room.world, room.world:find("red")
  world:set(old, "tally", { count = 1 })
  k.stand(world, old, 9)
  world:destroy(old)
  world:destroy("rock")
  room:tick(299)
  expect(world:countSpawned(), 0)
  room:tick(2)
  local new = world:find("red")
  expect(
    { new.id, k.spot(new), new:has("tally"), old.alive, kinds(world) },
    { "e3", { 3, 0, 0 }, false, false, "crab" }
  )
end)

test("spawn.despawned has the entry's id, and comes before the respawn is planned", function()
  local room = open(k.with({ crab("red"), { kind = "rock", at = { 0, 0, 0 } } }, {
    rules = k.diary("spawn.despawned") .. [[
    game.hook("spawn.respawn", function(world, payload)
      world:emit("planned", { entity = payload.entity, kind = payload.kind, delay = payload.delay })
    end)
  ]] .. k.diary("planned"),
  }))
  local red, rock = room.world:find("e1"), room.world:find("e2")
  room.world:destroy(red)
  room:tick(1)
  expect(room.world:get("tally").label, "spawn.despawned planned")
  room.world:despawn(rock)
  room:tick(1)
  expect(
    room:events("spawn.despawned"),
    { { entity = red, id = "red", kind = "crab" }, { entity = rock, kind = "rock" } }
  )
  expect(room:events("planned"), { { entity = red, kind = "crab", delay = 5 } })
end)

test("despawn is on purpose, so the tag does not bring it back", function()
  local room = open(k.with({ crab("red") }))
  room.world:despawn("red")
  room:step(6)
  expect({ room.world:countSpawned(), #room:events("entity.despawned") }, { 0, 1 })
end)

test("respawn needs no tag, brings back one of each, and its new place is for that once", function()
  local room = open(k.with({ crab("red", 1), k.thing("rock", 2) }, { game = { spawning = { respawnSeconds = 0.5 } } }))
  local world = room.world
  world:respawn("red", { entity = "rock", offset = { 0, 0, 5 } })
  room:step(1)
  world:respawn("rock")
  room:step(1)
  expect(
    { world:countSpawned(), k.spot(world:find("red")), k.spot(world:find("rock")) },
    { 2, { 2, 0, 5 }, { 2, 0, 0 } }
  )
end)

test("a respawn works its place out again, and runs the hooks on the original entry", function()
  local room = open(
    k.with({ k.thing("boat", 0), { id = "gull", kind = "chick", at = { entity = "boat" }, tags = { "respawn" } } }, {
      game = { spawning = { respawnSeconds = 0.1 } },
      rules = [[game.hook("spawn.entity", function(world, payload)
      if payload.kind == "chick" then return { kind = world.tick == 0 and "young" or "old" } end
    end)]],
    })
  )
  expect(room.world:find("gull").kind, "young")
  k.stand(room.world, "boat", 8)
  room.world:destroy("gull")
  room:step(0.5)
  expect({ room.world:find("gull").kind, k.spot(room.world:find("gull")) }, { "old", { 8, 0, 0 } })
end)

test("at the cap, respawns wait their turn", function()
  local room =
    open(k.with({ crab("a"), crab("b") }, { game = { spawning = { maxEntities = 2, respawnSeconds = 0.1 } } }))
  local world = room.world
  for _, id in ipairs({ "b", "a" }) do
    world:destroy(id)
    world:spawn(k.thing("rock-" .. id, 0))
    room:tick(1)
  end
  room:step(1)
  world:despawn("rock-a")
  room:tick(1)
  expect({ world:find("b").alive, world:find("a") }, { true })
  world:despawn("rock-b")
  room:tick(1)
  expect(kinds(world), "crab crab")
end)

test("spawn.entity is asked after the cap, and a new kind picks another factory", function()
  local room = open({
    game = { spawning = { maxEntities = 1 } },
    rules = [[
    game.hook("spawn.entity", function(world, payload)
      assert(world:countSpawned() == 0 and #payload.tags == 0)
      return { kind = "shark" }
    end)
    game.factory("sprat", function() error("the wrong factory") end)
    game.factory("shark", function(world, entity) world:set(entity, "tally", { label = "teeth" }) end)
  ]],
  })
  local fish = room.world:spawn(k.thing("sprat", 0))
  expect({ fish.kind, fish:get("tally").label, room.world:spawn(k.thing("sprat", 0)) }, { "shark", "teeth" })
end)

test("engine.spawn comes second, and can change the archetype and the tags", function()
  local room = open({
    game = {
      archetypes = { plain = {}, gilded = { components = { tally = { label = "gold" } } } },
      hooks = {
        { id = "gild", hook = "engine.spawn", match = { archetype = "plain" }, set = { archetype = "gilded" } },
      },
    },
    rules = [[
      game.hook("spawn.entity", function(_, payload) if payload.kind == "ghost" then return { cancel = true } end end)
      game.hook("engine.spawn", function(world, payload)
        world:emit("asked", {})
        return { tags = { payload.archetype } }
      end)
    ]],
  })
  expect(room.world:spawn(k.thing("ghost", 0)), nil)
  local cup = room.world:spawn({ kind = "cup", at = { 0, 0, 0 }, archetype = "plain" })
  room:tick(1)
  expect({ cup.id, cup.tags, cup:get("tally").label, #room:events("asked") }, { "e1", { "gilded" }, "gold", 1 })
end)

test("hooks run by priority, then documents in order, then Lua's, each seeing the last one's change", function()
  local function rename(id, from, to, priority)
    return { id = id, hook = "spawn.entity", match = { kind = from }, set = { kind = to }, priority = priority }
  end
  local world = open({
    game = {
      hooks = {
        rename("last", "e", "f", -1),
        rename("second", "b", "c"),
        rename("third", "c", "d", 0),
        rename("first", "a", "b", 3),
      },
    },
    rules = [[game.hook("spawn.entity", function(_, payload)
      if payload.kind == "d" then return { kind = "e" } end
    end)]],
  }).world
  expect(world:spawn(k.thing("a", 0)).kind, "f")
end)

test("a hook document matches on every field it lists, and with no match on all", function()
  local world = open({
    game = {
      hooks = {
        { id = "no-red-crabs", hook = "spawn.entity", match = { kind = "crab", tags = { "red" } }, cancel = true },
        { id = "stamp", hook = "engine.spawn", set = { tags = { "stamped" } } },
      },
    },
  }).world
  expect(world:spawn(k.thing("crab", 0, nil, { "red" })), nil)
  expect(world:spawn(k.thing("crab", 0, nil, { "blue" })).tags, { "stamped" })
  expect(world:spawn(k.thing("rock", 0, nil, { "red" })).kind, "rock")
end)

test("spawn.respawn can change the delay or cancel, for the respawn verb too", function()
  local room = open(k.with({ crab("red"), k.thing("kraken", 0) }, {
    rules = [[
    game.hook("spawn.respawn", function(_, payload)
      return payload.kind == "kraken" and { cancel = true } or { delay = payload.delay / 10 }
    end)
  ]],
  }))
  room.world:destroy("red")
  room.world:respawn("kraken")
  room:step(0.6)
  expect(kinds(room.world), "crab")
  room:step(6)
  expect(kinds(room.world), "crab")
end)

test("a hook that throws or answers nonsense is logged, and the room goes on", function()
  for index, answer in ipairs({ 'error("snag")', "return { kind = 5 }", "return 5" }) do
    local room = open({ id = "case" .. index, rules = 'game.hook("spawn.entity", function() ' .. answer .. " end)" })
    local buoy = room.world:spawn(k.thing("buoy", 0))
    assert(not buoy or buoy.kind == "buoy")
    k.logged(room, "spawn.entity")
  end
end)

test("a misspelt hook is named at load", function()
  k.fails(function() open({ rules = 'game.hook("spawn.entiy", function() end)' }) end, "rules.lua:1", '"spawn.entity"')
  k.fails(
    function() open({ game = { hooks = { { id = "a", hook = "spawn.entiy", cancel = true } } } }) end,
    '"spawn.entity"'
  )
end)

test("mods apply in order: each can retune, add, patch and remove", function()
  local room = open(k.with({ k.thing("sign", 1, { tally = { count = 1, goal = 2 } }), k.thing("wreck", 0) }, {
    mods = {
      {
        id = "crabs",
        config = { spawning = { respawnSeconds = 9 } },
        spawns = { add = { crab("red", 4) }, remove = { "wreck" } },
      },
      {
        id = "quick",
        config = { spawning = { respawnSeconds = 0.5 } },
        spawns = {
          patch = { { id = "red", at = { 6, 0, 0 } }, { id = "sign", components = { tally = { goal = 7 } } } },
        },
      },
    },
  }))
  local world = room.world
  expect({ kinds(world), world:find("sign"):get("tally") }, { "sign crab", { count = 1, goal = 7, label = "" } })
  world:destroy("red")
  room:step(0.6)
  expect(k.spot(world:find("red")), { 6, 0, 0 })
end)

test("an id that several share means the oldest, whatever has gone or been undone", function()
  local world = open(k.with({})).world
  local function add() return world:spawn(k.thing("gull", 0)) end
  local first, second, third = add(), add(), add()
  expect(world:find("gull"), first)
  world:transact(function()
    world:destroy(second)
    world:destroy(first)
    expect(world:find("gull"), third)
    world:spawn(k.thing("tern", 0))
    assert(world:find("tern"))
    error("undone")
  end)
  expect({ world:find("gull"), world:find("tern") }, { first })
  for _, pair in ipairs({ { first, second }, { second, third }, { third } }) do
    world:destroy(pair[1])
    expect(world:find("gull"), pair[2])
  end
end)

test("respawns that were asked for together come back by their delays, and then in their order", function()
  local room = open(k.with({}, {
    rules = [[
    local delays = { a = 1, b = 5, c = 9, d = 1, e = 5, f = 9, g = 3 }
    game.hook("spawn.respawn", function(_, payload) return { delay = delays[payload.kind] } end)
  ]],
  }))
  for kind in ("abcdefg"):gmatch(".") do
    room.world:respawn(room.world:spawn(k.thing(kind, 0)))
  end
  room:step(10)
  expect(k.join(room:events("spawn.spawned"), "kind"), "a b c d e f g a d g b e c f")
end)
