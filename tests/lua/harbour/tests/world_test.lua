-- The tick, traits, transactions, events, timers and commands.
local k = require("tests.kit")

test("time is whole ticks", function()
  local room = open({ game = { room = { tickRate = 20 } } })
  room:step(0.26)
  expect({ room.world.tick, room.world.time, room.world.deltaSeconds }, { 5, 0.25, 0.05 })
  room:step(0.001)
  expect(room.world.tick, 6)
end)

test("a tick runs commands, movement, timers, stations, systems, regeneration and then events", function()
  local mia, world, room, player = k.start({ k.giver("net", 1.55) }, {
    game = { commands = { go = {} } },
    rules = [[
    local function look(world, step)
      local mia = world:each("player")()
      if not mia or not world:get("tally") then return end
      world:notify("look", { step, mia:get("transform").x > 0, world:countCargo(mia), mia:get("breath").current > 0 })
    end
    game.command("go", function(world)
      world:set(world, "tally", {})
      world:emit("late", {})
      look(world, "command")
    end)
    game.timer("due", function(world) look(world, "timer") end)
    game.system{ name = "own", run = function(world) look(world, "system") end }
    game.on("late", function(world) look(world, "event") end)
  ]],
  })
  world:addCargo("net", k.load("cod"))
  world:changeResource(mia, { resource = "breath", amount = -60 })
  world:after(0.01, "due")
  k.stand(world, mia, 0)
  player:hold("move", { x = 1, y = 0 })
  player:send("go", {})
  expect(player:notices("look"), {
    { "command", false, 0, false },
    { "timer", true, 0, false },
    { "system", true, 1, false },
    { "event", true, 1, true },
  })
  expect(#room:notices("look"), 4)
end)

test("systems run as registered, unless before and after say otherwise", function()
  local room = open({
    rules = [[
    local function add(name, before, after)
      game.system{ name = name, before = before, after = after, run = function(world)
        world:emit("ran", { name = name })
      end }
    end
    add("last", nil, { "abilities.cast" })
    add("b")
    add("d", nil, { "c" })
    add("c")
    add("first", { "characters.move" })
  ]],
  })
  room:tick(1)
  expect(k.join(room:events("ran"), "name"), "first b c d last")
end)

test("an order that cannot be met, an unknown system and a name used twice fail at load", function()
  local function load(source)
    return function() open({ rules = "local function run() end\n" .. source }) end
  end
  k.fails(
    load('game.system{ name = "a", after = { "b" }, run = run } game.system{ name = "b", after = { "a" }, run = run }'),
    "rules.lua:2"
  )
  k.fails(
    load('game.system{ name = "a", before = { "characters.mov" }, run = run }'),
    "rules.lua:2",
    '"characters.move"'
  )
  k.fails(load('game.system{ name = "a", run = run }\ngame.system{ name = "a", run = run }'), "rules.lua:3", '"a"')
  k.fails(load('game.system{ name = "a", run = run, evrySeconds = 1 }'), '"everySeconds"')
  k.fails(load('game.predictedSystem{ name = "a", run = run }'), "predicted.lua")
end)

test("everySeconds spaces a system's runs", function()
  local room = open({
    rules = [[
    game.system{ name = "bell", everySeconds = 0.5, run = function(world)
      world:emit("bell", { tick = world.tick })
    end }
  ]],
  })
  room:step(2)
  expect(k.join(room:events("bell"), "tick"), "30 60 90 120")
end)

test("set changes only its fields and adds the trait, get is a copy, and remove takes the trait away", function()
  local mia, world = k.start()
  world:set(mia, "tally", { goal = 4 })
  world:set(mia, "tally", { label = "crew" })
  mia:get("tally").goal = 99
  expect(mia:get("tally"), { count = 0, goal = 4, label = "crew" })
  world:remove(mia, "tally")
  world:remove(mia, "tally")
  expect({ mia:has("tally"), mia:get("tally") }, { false })
  world:set(mia, "tally", {})
  expect(mia:get("tally").goal, 0)
end)

test("set refuses the whole write for one bad field, and names it", function()
  local mia, world = k.start()
  local function set(trait, fields)
    return function() world:set(mia, trait, fields) end
  end
  k.fails(set("tally", { count = 1, gaol = 2 }), '"gaol"', '"goal"')
  k.fails(set("tally", { count = 1, label = 2 }), "label")
  k.fails(set("tally", { count = -1 / 0 }), "count")
  k.fails(set("locker", { list = { 1, 0 / 0 } }), "list")
  k.fails(set("locker", { list = { a = 1 } }), "list")
  k.fails(set("taly", { count = 1 }), '"taly"', '"tally"')
  k.fails(function() return mia:get("taly") end, '"taly"', '"tally"')
  k.fails(function() return world:each("taly") end, '"taly"', '"tally"')
  expect({ mia:has("tally"), mia:has("locker") }, { false, false })
end)

test("a field whose default is a test's empty table takes a list or an object", function()
  local world = open({ game = { traits = { bag = { fields = { things = {} } } } } }).world
  for _, things in ipairs({ { 1, 2 }, { cod = 1 }, {} }) do
    world:set(world, "bag", { things = things })
    expect(world:get("bag").things, things)
  end
  k.fails(function() world:set(world, "bag", { things = 1 }) end, "things")
end)

test("verbs that only read take an entity that went in this tick", function()
  local _, world, room = k.start({ k.thing("shark", 0, { stats = { bite = 8 }, cargoStore = {} }) })
  local shark = world:find("shark")
  world:destroy(shark)
  expect({ world:readStat(shark, "bite"), world:countCargo(shark), world:specOf(shark).id }, { 8, 0, "shark" })
  room:tick(1)
  k.fails(function() world:readStat(shark, "bite") end, "gone")
end)

test("a verb takes a handle, an entity's id or an entry's, and names one that is not there", function()
  local _, world = k.start({ k.thing("buoy", 0) })
  local buoy = world:find("buoy")
  for count, name in ipairs({ buoy, "e1", "buoy" }) do
    world:set(name, "tally", { count = count })
    expect({ buoy:get("tally").count, rawequal(world:find(name), buoy) }, { count, true })
  end
  world:destroy(buoy)
  expect({ world:find("buoy"), world:find("e1"), world:find("e77"), world:find(buoy) }, {})
  k.fails(function() world:set(buoy, "tally", {}) end, "e1")
  k.fails(function() world:set("bouy", "tally", {}) end, "bouy")
end)

test("each gives those with every trait in id order, whatever the loop does to the world", function()
  local both = { tally = {}, chalk = {} }
  local world = open(k.with({
    k.thing("a", 0),
    k.thing("b", 0, both),
    k.thing("c", 0, { tally = {} }),
    k.thing("d", 0, both),
    k.thing("e", 0, both),
  })).world
  world:set("a", "tally", {})
  world:set("a", "chalk", {})
  world:set(world, "tally", {})
  local seen = {}
  for entity in world:each("tally", "chalk") do
    table.insert(seen, entity)
    world:spawn({ kind = "new", at = { 0, 0, 0 }, components = both })
    if entity.kind == "b" then
      world:destroy("d")
      world:destroy(entity)
    end
  end
  expect(k.join(seen, "kind"), "a b e")
end)

test("transact answers true, or false and the message, and logs nothing", function()
  local world = open().world
  expect({ world:transact(function() end) }, { true })
  expect({ world:transact(function() error("aground", 0) end) }, { false, "aground" })
end)

test("transact undoes timers, random numbers, events, notices, stats and casts", function()
  local mia, world, room, player = k.start(nil, { rules = [[game.timer("bang", function() error("it rang") end)]] })
  local before, drawn = room:hash(), nil
  world:transact(function()
    drawn = world:random()
    world:after(0, "bang")
    world:emit("splash", {})
    world:notify("splash", {})
    world:addStatModifier(mia, "moveSpeed", { source = "oil", flat = 1 })
    world:cast(mia, "gulp")
    world:dealDamage(mia, { amount = 100 })
    error("undo")
  end)
  expect({ room:hash(), world:random() }, { before, drawn })
  room:tick(2)
  expect(
    { room:events("splash"), player:notices("splash"), room:events("cast.started"), room:events("entity.died") },
    { {}, {}, {}, {} }
  )
end)

test("an outer failure undoes an inner transaction that succeeded", function()
  local mia, world = k.start()
  world:transact(function()
    assert(world:transact(function() world:addCoins(mia, 5) end))
    error("undo")
  end)
  expect(mia:get("wallet").coins, 0)
end)

test("the handle of an undone spawn never names the entity that gets its id", function()
  local world = open().world
  local phantom
  world:transact(function()
    phantom = world:spawn(k.thing("phantom", 0))
    error("undo")
  end)
  local real = world:spawn(k.thing("real", 0))
  expect(
    { phantom.id, real.id, phantom.alive, phantom == real, phantom:get("transform") },
    { "e1", "e1", false, false }
  )
  k.fails(function() world:destroy(phantom) end, "gone")
end)

test("events arrive at the tick's end in order, and one handler's throw spares the others", function()
  local room = open({
    rules = [[
    game.on("a", function(world, event)
      event.word = "changed"
      world:emit("heard", { word = "undone" })
      error("snag")
    end)
    game.on("a", function(world, event) world:emit("heard", event) end)
    game.on("b", function(world, event) world:emit("heard", event) end)
  ]],
  })
  room.world:emit("b", { word = "one" })
  room.world:emit("a", { word = "two" })
  expect(room:events("b"), {})
  room:tick(1)
  expect({ k.join(room:events("heard"), "word"), room:events("heard") }, { "one two", {} })
  k.logged(room, "rules.lua:4", "snag")
end)

test("handlers' events follow in the same tick to a depth of eight, and deeper ones are an error", function()
  local room =
    open({ rules = [[game.on("echo", function(world, event) world:emit("echo", { depth = event.depth + 1 }) end)]] })
  room.world:emit("echo", { depth = 0 })
  room:tick(1)
  expect(k.join(room:events("echo"), "depth"), "0 1 2 3 4 5 6 7 8")
  k.logged(room, "echo")
  room:tick(1)
  expect(room:events("echo"), {})
end)

test("timers ring at their tick in the order they were set, with their payload, unless cancelled", function()
  local mia, world, room = k.start(nil, {
    rules = [[
    game.timer("ring", function(world, payload)
      world:emit("rang", { name = payload.name, by = payload.by, tick = world.tick })
    end)
  ]],
  })
  local start = world.tick
  world:after(0.5, "ring", { name = "late", by = mia })
  world:after(0.25, "ring", { name = "first" })
  local id = world:after(0.25, "ring", { name = "never" })
  world:after(0.25, "ring", { name = "second" })
  world:cancelTimer(id)
  world:cancelTimer(id)
  room:step(1)
  expect(room:events("rang"), {
    { name = "first", tick = start + 15 },
    { name = "second", tick = start + 15 },
    { name = "late", by = mia, tick = start + 30 },
  })
  k.fails(function() world:after(1, "rign") end, '"rign"', '"ring"')
  k.fails(function() world:after(-1, "ring") end, "seconds")
end)

test("a timer that sets itself with no delay does not hold the tick, and one that throws rings once", function()
  local room = open({
    rules = [[
    game.timer("again", function(world) world:after(0, "again") world:emit("rang", {}) end)
    game.timer("bad", function() error("cracked") end)
  ]],
  })
  room.world:after(0, "again")
  room.world:after(0, "bad")
  room:tick(3)
  expect(#room:events("rang"), 3)
  k.logged(room, "cracked")
end)

test("random numbers are from zero up to one, and follow the seed", function()
  local function draw(id, seed)
    local world, numbers = open({ id = id, seed = seed }).world, {}
    for index = 1, 200 do
      numbers[index] = world:random()
      assert(numbers[index] >= 0 and numbers[index] < 1)
    end
    return numbers
  end
  expect(draw("a", 8), draw("b", 8))
  assert(draw("c", 8)[1] ~= draw("d", 9)[1])
end)

local shop = {
  game = { commands = { order = { fields = { kind = "cod", count = 1, rush = false } }, idle = {} } },
  rules = [[
    game.command("order", function(world, character, payload)
      world:addCoins(character, 1)
      assert(payload.count < 10, "too many")
      return { payload = payload, by = character }
    end)
  ]],
}

test("a command's payload gets its defaults, and its reply comes back", function()
  local mia, _, _, player = k.start(nil, shop)
  expect({ player:send("order", { count = 2 }) }, { { payload = { kind = "cod", count = 2, rush = false }, by = mia } })
  expect(player:send("order").payload.count, 1)
end)

test("a bad payload, an unknown command and one with no handler are refused before the game sees them", function()
  local mia, _, _, player = k.start(nil, shop)
  for _, case in ipairs({
    { "order", { rush = 1 }, "rush" },
    { "order", { knid = "eel" }, "knid" },
    { "order", 5, "object" },
    { "order", { count = 0 / 0 }, "count" },
    { "odrer", {}, "odrer" },
    { "idle", {}, "idle" },
  }) do
    local reply, problem = player:send(case[1], case[2])
    expect(reply, nil)
    k.says(problem, case[3])
  end
  expect(mia:get("wallet").coins, 0)
end)

test("a command that throws is undone and logged, and a deployed room keeps the reason to itself", function()
  for _, mode in ipairs({ "development", "deployed" }) do
    local mia, _, room, player = k.start(nil, { game = shop.game, rules = shop.rules, mode = mode, id = mode })
    local reply, problem = player:send("order", { count = 10 })
    expect({ reply, mia:get("wallet").coins, problem:find("too many") ~= nil }, { nil, 0, mode == "development" })
    k.logged(room, "rules.lua:3", "too many")
  end
end)

test("a handler for a command that the game does not declare fails at load", function()
  k.fails(
    function() open({ game = shop.game, rules = 'game.command("ordr", function() end)' }) end,
    '"ordr"',
    '"order"'
  )
end)

test("a notice goes to one page or all, and no handler hears it", function()
  local mia, world, room, player = k.start(nil, { rules = [[game.on("news", function() error("heard") end)]] })
  local other = room:join("noa")
  world:notify("news", { text = "for all" })
  world:notify("news", { text = "for Mia" }, mia)
  room:tick(1)
  expect(
    { k.join(player:notices("news"), "text"), k.join(other:notices("news"), "text") },
    { "for all for Mia", "for all" }
  )
  expect({ player:notices("news"), room:join("oli"):notices("news"), room:events("news") }, { {}, {}, {} })
  k.fails(function() world:notify("news", {}, world:spawn(k.thing("gull", 0))) end)
end)

test("sendToRoom tells her page alone where to go", function()
  local mia, world, room, player = k.start()
  local other = room:join("noa")
  world:sendToRoom(mia, "cove-2")
  room:tick(1)
  expect({ player:notices("room.move"), other:notices("room.move") }, { { { room = "cove-2" } }, {} })
  k.fails(function() world:sendToRoom(mia, "../cove") end)
end)
