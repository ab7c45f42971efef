local k = require("tests.kit")

--- Mia stands at the origin with these goods in hand, among stations that hold theirs.
local function dock(spawns, goods, options)
  local mia, world, room, player = k.start(spawns, options)
  for holder, words in pairs(goods or {}) do
    world:addCargo(holder == "mia" and mia or holder, k.load(words))
  end
  k.stand(world, mia, 0)
  return mia, world, room, player
end

test("a station has the stated defaults", function()
  local _, world = k.start({ k.giver("net", 0) })
  local net = world:find("net"):get("cargoStation")
  expect(
    { net.activation, net.intervalSeconds, net.radius, net.store, net.enabled },
    { "overlap", 0.15, 1.5, "own", true }
  )
end)

test("a station needs a direction", function()
  k.fails(function() open(k.with({ k.thing("net", 0, { cargoStation = { radius = 2 } }) })) end, "direction")
end)

test("the first good moves in the tick of entry, and the next an interval later", function()
  local mia, world, room = dock({ k.giver("net", 0, { intervalSeconds = 0.5 }) }, { net = "eel cod rope" })
  room:tick(1)
  expect(k.held(world, mia), "eel")
  room:tick(29)
  expect(k.held(world, mia), "eel")
  room:tick(1)
  expect(k.held(world, mia), "eel cod")
end)

test("an interval shorter than a tick moves one good a tick, and zero moves all that fits", function()
  local mia, world, room = dock({ k.giver("net", 0, { intervalSeconds = 0.001 }) }, { net = "cod*9" })
  room:tick(2)
  expect(world:countCargo(mia), 2)
  world:set("net", "cargoStation", { intervalSeconds = 0 })
  room:tick(1)
  expect(world:countCargo(mia), 6)
end)

test("a carrier has one clock, which neither stepping out nor another station resets", function()
  local slow = { intervalSeconds = 1 }
  local mia, world, room = dock({ k.giver("net", 0, slow), k.giver("pot", 10, slow) }, { net = "cod*3", pot = "eel*3" })
  for _, x in ipairs({ 0, 5, 0, 10 }) do
    k.stand(world, mia, x)
    room:tick(15)
  end
  expect(k.held(world, mia), "cod")
  room:tick(1)
  expect(k.held(world, mia), "cod eel")
end)

test("each carrier at a station has its own clock", function()
  local mia, world, room = dock({ k.giver("net", 0, { intervalSeconds = 1 }) }, { net = "cod*9" })
  local noa = room:join("noa").character
  k.stand(world, noa, 0)
  room:tick(1)
  expect({ world:countCargo(mia), world:countCargo(noa) }, { 1, 1 })
end)

test("the radius is measured on the ground, and its edge is inside", function()
  local mast = k.giver("mast", 0, { radius = 5, intervalSeconds = 0 })
  mast.at = { 0, 30, 0 }
  local mia, world, room = dock({ mast }, { mast = "rope" })
  k.stand(world, mia, 3, 4.001)
  room:tick(2)
  expect(world:countCargo(mia), 0)
  k.stand(world, mia, 3, 4)
  room:tick(1)
  expect(world:countCargo(mia), 1)
end)

test("a very wide station, and one that is moved, still reach her", function()
  local mia, world, room = dock(
    { k.giver("tide", 900, { radius = 1000 }), k.giver("skiff", 200) },
    { tide = "eel", skiff = "cod" }
  )
  room:step(0.5)
  expect(k.held(world, mia), "eel")
  k.stand(world, "skiff", 1)
  room:tick(1)
  expect(k.held(world, mia), "eel cod")
end)

test("walking into a station sets it off", function()
  local mia, world, room, player = dock({ k.giver("net", 4) }, { net = "cod" })
  player:hold("move", { x = 1, y = 0 })
  room:tick(29)
  expect(world:countCargo(mia), 0)
  room:tick(2)
  expect(world:countCargo(mia), 1)
end)

test("a taker works down from the top, past what it does not accept", function()
  local mia, world, room = dock(
    { k.taker("smoker", 0, { accepts = { cargo = { "cod" }, tags = { "spice" } } }) },
    { mia = "cod eel sea-salt rope" }
  )
  room:step(1)
  expect(
    { k.held(world, "smoker"), k.held(world, mia), k.refusals(room) },
    { "sea-salt cod", "eel rope", "not-accepted" }
  )
end)

test("accepts holds for a giver too", function()
  local mia, world, room = dock(
    { k.giver("net", 0, { accepts = { tags = { "fish" } } }) },
    { net = "rope cod rope eel" }
  )
  room:step(1)
  expect({ k.held(world, mia), k.refusals(room) }, { "cod eel", "not-accepted" })
end)

test("not-accepted comes before store-full", function()
  local _, _, room = dock({ k.taker("smoker", 0, { capacity = 0, accepts = { tags = { "fish" } } }) }, { mia = "rope" })
  room:tick(1)
  expect(k.refusals(room), "not-accepted")
end)

test("a one-kind carrier takes its own kind from a mixed station", function()
  local mia, world, room = dock(
    { k.giver("net", 0) },
    { net = "cod eel cod" },
    { game = { character = { carryMix = "one-kind" } } }
  )
  room:step(1)
  expect({ k.held(world, mia), k.refusals(room) }, { "cod cod", "mixed" })
end)

test("stations take into recovery and give from it, whatever their capacity", function()
  local mia, world, room = dock({
    k.taker("bin", 0, { store = "recovery", capacity = 1 }),
    k.giver("flotsam", 10, { store = "recovery" }),
  }, { mia = "cod eel" })
  room:step(1)
  expect(k.held(world, world), "eel cod")
  k.stand(world, mia, 10)
  room:step(1)
  expect({ k.held(world, mia), k.held(world, world) }, { "eel cod", "" })
end)

test("an interact station moves all that fits at a press, and nothing without one", function()
  local mia, world, room, player = dock(
    { k.taker("scale", 2.5, { activation = "interact", capacity = 2, radius = 9 }) },
    { mia = "cod eel rope" }
  )
  room:step(1)
  expect({ world:countCargo(mia), k.refusals(room) }, { 3, "" })
  player:interact("scale")
  room:tick(1)
  expect(k.held(world, "scale"), "rope eel")
end)

test("a press from beyond 2.5 m does nothing, and one on an overlap station moves nothing", function()
  local mia, world, room, player = dock(
    { k.giver("pot", 2.51, { activation = "interact" }), k.giver("net", -2) },
    { pot = "eel", net = "cod" }
  )
  player:interact("pot")
  player:interact("net")
  room:tick(2)
  expect({ world:countCargo(mia), k.refusals(room) }, { 0, "" })
end)

test("each press that moves nothing reports", function()
  local _, _, room, player = dock({ k.giver("pot", 1, { activation = "interact" }) })
  for _ = 1, 3 do
    player:interact("pot")
    room:tick(1)
  end
  expect(k.refusals(room), "empty empty empty")
end)

test("of two stations the nearest that can move does, and a full or empty one stops no other", function()
  local _, world, room = dock({
    k.taker("far", 1.4),
    k.taker("middle", -0.9, { capacity = 1 }),
    k.taker("full", 0.3, { capacity = 0 }),
    k.giver("bare", 0.1),
  }, { mia = "cod eel" })
  room:tick(10)
  expect({ k.held(world, "middle"), k.held(world, "far"), k.refusals(room) }, { "eel", "cod", "" })
end)

test("when no station can move, the nearest alone reports", function()
  local mia, world, room = dock({ k.giver("bare", 1), k.taker("full", 0.5, { capacity = 0 }) }, { mia = "cod" })
  room:step(1)
  expect(room:events("cargo.refused"), { { carrier = mia, station = world:find("full"), reason = "store-full" } })
end)

test("carriers who contend take turns, the one served longest ago first", function()
  local mia, world, room = dock({ k.giver("net", 0) })
  local crew = { mia, room:join("noa").character, room:join("oli").character }
  for _, hand in ipairs(crew) do
    k.stand(world, hand, 0)
  end
  for _ = 1, 6 do
    world:addCargo("net", k.load("cod"))
    room:step(0.5)
  end
  for _, hand in ipairs(crew) do
    expect(world:countCargo(hand), 2)
  end
end)

test("a refusal is told once as she walks in full, and once more when she fills again", function()
  local mia, world, room = dock({ k.giver("net", 0) }, { net = "cod*9", mia = "eel*6" })
  room:step(2)
  expect(k.refusals(room), "carrier-full")
  world:removeCargo(mia, { count = 2 })
  room:tick(2)
  expect(k.refusals(room), "")
  room:step(2)
  expect(k.refusals(room), "carrier-full")
end)

test("a new reason is told, and walking out is not, but makes the station forget", function()
  local mia, world, room = dock({ k.giver("net", 0) }, { mia = "eel*6" })
  room:tick(3)
  world:addCargo("net", k.load("cod"))
  room:tick(3)
  expect(k.refusals(room), "empty carrier-full")
  k.stand(world, mia, 9)
  room:tick(1)
  expect(k.refusals(room), "")
  k.stand(world, mia, 0)
  room:tick(3)
  expect(k.refusals(room), "carrier-full")
end)

test("a refusal is remembered for each carrier and each station", function()
  local mia, world, room = dock({ k.giver("net", -0.5), k.giver("pot", 0.6) })
  k.stand(world, room:join("noa").character, -1.5)
  for _, x in ipairs({ 0, 0.5, 0, 0.5 }) do
    k.stand(world, mia, x)
    room:tick(2)
  end
  expect(k.refusals(room), "empty empty empty")
end)

test("targets pass what meets any part, and carts are left out by default", function()
  local function cart(id, x, tags) return k.thing(id, x, { carrier = { capacity = 1 } }, tags) end
  local mia, world, room = dock({
    k.giver("net", 0, { targets = { players = true, tags = { "crew" } } }),
    cart("deckhand", 0, { "crew" }),
    cart("barrow", 0),
    k.giver("pot", 20),
    cart("mate", 20, { "crew" }),
  }, { net = "cod*9", pot = "eel" })
  k.refusals(room)
  room:tick(1)
  local counts = {}
  for index, holder in ipairs({ mia, "deckhand", "barrow", "mate" }) do
    counts[index] = world:countCargo(holder)
  end
  expect({ counts, k.refusals(room) }, { { 1, 1, 0, 0 }, "" })
end)

test("targets hold for a press too", function()
  local mia, world, room, player = dock(
    { k.giver("pot", 1, { activation = "interact", targets = { tags = { "crew" } } }) },
    { pot = "eel" }
  )
  player:interact("pot")
  room:tick(1)
  expect(world:countCargo(mia), 0)
end)

test("two matches never trade, and one in no match meets all", function()
  for index, case in ipairs({
    { "port", "starboard", 0 },
    { "port", "port", 2 },
    { "port", false, 2 },
    { false, "port", 2 },
  }) do
    local mia, world, room, player = dock(
      { k.giver("net", 0), k.giver("pot", 1, { activation = "interact" }) },
      { net = "cod", pot = "eel" },
      { id = "case" .. index }
    )
    if case[1] then world:set(mia, "match", { name = case[1] }) end
    for _, station in ipairs(case[2] and { "net", "pot" } or {}) do
      world:set(station, "match", { name = case[2] })
    end
    player:interact("pot")
    room:tick(2)
    expect(world:countCargo(mia), case[3])
  end
end)

test("a station with a scope reaches only those players' characters", function()
  local mia, world, room = dock({ k.giver("net", 0) }, { net = "cod*4" })
  world:set("net", "scope", { players = { "noa" } })
  local noa = room:join("noa").character
  k.stand(world, noa, 0)
  room:step(1)
  expect({ world:countCargo(mia), world:countCargo(noa) }, { 0, 4 })
end)

test("a dead character trades nothing", function()
  local mia, world, room, player = dock(
    { k.giver("net", 0), k.giver("pot", 1, { activation = "interact" }) },
    { net = "cod", pot = "eel" }
  )
  world:dealDamage(mia, { amount = 100 })
  player:interact("pot")
  room:step(1)
  expect(world:countCargo(mia), 0)
end)

test("a station can be switched off, on and retuned in play", function()
  local mia, world, room, player = dock({
    k.giver("net", 3, { enabled = false, radius = 4 }),
    k.giver("pot", 1, { enabled = false, activation = "interact" }),
  }, { net = "cod*4", pot = "eel" })
  player:interact("pot")
  room:step(1)
  expect({ world:countCargo(mia), k.refusals(room) }, { 0, "" })
  world:set("net", "cargoStation", { enabled = true, radius = 2 })
  room:step(1)
  expect(world:countCargo(mia), 0)
  world:set("net", "cargoStation", { radius = 3, intervalSeconds = 0 })
  room:tick(1)
  expect(world:countCargo(mia), 4)
  world:set("net", "cargoStation", { direction = "to-store", capacity = 3 })
  room:tick(1)
  expect(world:countCargo("net"), 3)
end)

test("set makes a station of any entity, with a store of its own", function()
  local _, world, room = dock({ k.thing("quay", 0) }, { mia = "cod" })
  world:set("quay", "cargoStation", { direction = "to-store" })
  room:tick(1)
  expect(k.held(world, "quay"), "cod")
end)

test("destinations leave out every station that would not take from her now", function()
  local mia, world = dock({
    k.taker("good", 30),
    k.taker("pressed", 20, { activation = "interact" }),
    k.taker("bin", 40, { store = "recovery" }),
    k.giver("giver", 2),
    k.taker("picky", 3, { accepts = { cargo = { "rope" } } }),
    k.taker("full", 4, { capacity = 0 }),
    k.taker("staff", 5, { targets = { tags = { "crew" } } }),
    k.taker("shut", 6, { enabled = false }),
    k.taker("rival", 7),
    k.taker("private", 8),
  }, { mia = "cod sea-salt" })
  world:set(mia, "match", { name = "port" })
  world:set("rival", "match", { name = "starboard" })
  world:set("private", "scope", { players = { "noa" } })
  expect(k.join(world:findCargoDestinations(mia), "kind"), "pressed good bin")
  world:removeCargo(mia, { count = 2 })
  expect(world:findCargoDestinations(mia), {})
end)

test("destinations go by the distance to each edge, and do not ask the game's check", function()
  local mia, world = dock(
    { k.taker("pail", 5, { radius = 0.5 }), k.taker("lagoon", -20, { radius = 17 }) },
    { mia = "cod" },
    { rules = [[game.checkCargoTransfer(function() return { detail = "Shut" } end)]] }
  )
  expect(k.join(world:findCargoDestinations(mia), "kind"), "lagoon pail")
end)

test("after a slow station, she waits no longer than the next one's own interval", function()
  local mia, world, room = dock(
    { k.giver("well", 0, { intervalSeconds = 30 }), k.taker("stall", 10, { intervalSeconds = 0.5 }) },
    { well = "cod*3" }
  )
  room:tick(1)
  k.stand(world, mia, 10)
  room:tick(29)
  expect(k.held(world, "stall"), "")
  room:tick(1)
  expect(k.held(world, "stall"), "cod")
end)

test("a quick station that she also stands in neither waits for a slow one nor speeds it up", function()
  local _, world, room = dock({ k.giver("well", 0, { intervalSeconds = 2 }), k.taker("stall", 1) }, { well = "cod*9" })
  room:tick(120)
  expect({ world:countCargo("well"), world:countCargo("stall") }, { 8, 1 })
  room:tick(1)
  expect(world:countCargo("well"), 7)
end)

test("a slow station that is made quick does not keep her waiting", function()
  local mia, world, room = dock({ k.giver("well", 0, { intervalSeconds = 30 }) }, { well = "cod*3" })
  room:step(1)
  world:set("well", "cargoStation", { intervalSeconds = 0.5 })
  room:tick(1)
  expect(world:countCargo(mia), 2)
end)

test("a carrier that has stood still is served once a station comes to cover it", function()
  local changes = {
    function(world) k.stand(world, "net", 0) end,
    function(world) world:set("net", "cargoStation", { radius = 10 }) end,
    function(world) world:addCargo(world:spawn(k.giver("creel", 0)), k.load("cod")) end,
  }
  for index, change in ipairs(changes) do
    local mia, world, room = dock({ k.giver("net", 9) }, { net = "cod" }, { id = "dock-" .. index })
    room:tick(5)
    expect(k.held(world, mia), "")
    change(world)
    room:tick(1)
    expect(k.held(world, mia), "cod")
  end
end)

test("what stands in a station is served once it is a carrier that the station's targets pass", function()
  local _, world, room = k.start({ k.giver("net", 0), k.thing("mule", 0, nil, { "beast" }) })
  world:addCargo("net", k.load("cod"))
  room:tick(2)
  world:addCarrier("mule")
  world:transact(function()
    world:set("net", "cargoStation", { targets = { tags = { "beast" } } })
    world:findCargoDestinations("mule")
    error("undone")
  end)
  room:tick(2)
  expect(k.held(world, "mule"), "")
  world:set("net", "cargoStation", { targets = { tags = { "beast" } } })
  room:tick(1)
  expect(k.held(world, "mule"), "cod")
end)
