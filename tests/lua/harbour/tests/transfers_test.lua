-- checkCargoTransfer and onCargoTransfer.
local k = require("tests.kit")

local function market(rules, words, spawns)
  local mia, world, room, player =
    k.start(spawns or { k.taker("stall", 0, { intervalSeconds = 0 }) }, { rules = rules })
  world:addCargo(mia, k.load(words))
  return mia, world, room, player
end

test("both hooks are told the ends, the carrier and the station", function()
  local mia, world, room = market(
    [[
    game.checkCargoTransfer(function(world, context)
      assert(context.item.cargo and context.accepted and context.items == nil)
    end)
    game.onCargoTransfer(function(world, context) world:emit("seen", context) end)
  ]],
    "cod",
    { k.taker("stall", 0), k.giver("flotsam", 9, { store = "recovery" }), k.store("hold", 20) }
  )
  local stall, flotsam, hold, items = world:find("stall"), world:find("flotsam"), world:find("hold"), k.load("cod")
  k.stand(world, mia, 0)
  room:step(0.5)
  world:moveCargo({ from = stall, to = hold })
  world:moveCargo({ from = hold, to = world, station = stall })
  k.stand(world, mia, 9)
  room:step(0.5)
  expect(room:events("seen"), {
    { from = mia, to = stall, carrier = mia, station = stall, items = items },
    { from = stall, to = hold, items = items },
    { from = hold, station = stall, items = items },
    { to = mia, carrier = mia, station = flotsam, items = items },
  })
end)

test("the check sees each good before anything is written, with those accepted so far", function()
  local mia, world = market(
    [[
    game.checkCargoTransfer(function(world, context)
      assert(world:countCargo(context.from) == 4 and world:countCargo(context.to) == 0)
      for _, good in ipairs(context.accepted) do
        if good.cargo == context.item.cargo then return { detail = "One of each" } end
      end
    end)
  ]],
    "rope eel cod cod"
  )
  expect(
    world:moveCargo({ from = mia, to = "stall" }),
    { count = 3, items = k.load("cod eel rope"), refusal = "refused", detail = "One of each" }
  )
end)

test("the check is not asked about a good that has no room, and room is the first reason", function()
  local mia, world = market(
    [[
    game.checkCargoTransfer(function(_, context)
      assert(context.item.cargo ~= "rope")
      if context.item.cargo == "eel" then return { detail = "No eels" } end
    end)
  ]],
    "rope cod eel",
    { k.store("hold", 0, 1) }
  )
  local result = world:moveCargo({ from = mia, to = "hold" })
  expect({ result.items, result.refusal }, { k.load("cod"), "store-full" })
end)

test("the check cannot write", function()
  for index, write in ipairs({
    "world:addCoins(context.carrier, 1)",
    'world:set(world, "tally", { count = 1 })',
    "world:removeCargo(context.from)",
    'world:emit("x", {})',
    "assert(world:transact(function() world:addCoins(context.carrier, 1) end))",
  }) do
    local mia, world, room = k.start(
      { k.store("hold", 0) },
      { id = "case" .. index, rules = "game.checkCargoTransfer(function(world, context) " .. write .. " end)" }
    )
    world:addCargo(mia, k.load("cod"))
    local before = room:hash()
    expect({ world:moveCargo({ from = mia, to = "hold" }).refusal, room:hash() }, { "refused", before })
    k.logged(room, "rules.lua:1")
  end
end)

test("a throw in the check refuses the whole transfer, and is logged", function()
  local mia, world, room = market(
    [[
    game.checkCargoTransfer(function(_, context) assert(context.item.cargo ~= "eel", "it wriggles") end)
  ]],
    "cod eel cod"
  )
  local result = world:moveCargo({ from = mia, to = "stall" })
  expect({ result.count, result.refusal, world:countCargo(mia) }, { 0, "refused", 3 })
  k.logged(room, "rules.lua:1", "it wriggles")
end)

test("a check's refusal passes the turn to the next station", function()
  local mia, world, room = market(
    [[
    game.checkCargoTransfer(function(_, context) if context.to.kind == "near" then return { detail = "Shut" } end end)
  ]],
    "cod",
    { k.taker("near", 0.2), k.taker("far", 1) }
  )
  k.stand(world, mia, 0)
  room:tick(1)
  expect({ k.held(world, "far"), k.refusals(room) }, { "cod", "" })
end)

test("a refusal with new words is told again", function()
  local mia, world, room = market(
    [[
    game.checkCargoTransfer(function(world) return { detail = world:get("tally").label } end)
  ]],
    "cod"
  )
  k.stand(world, mia, 0)
  for _, label in ipairs({ "At lunch", "At lunch", "Gone home" }) do
    world:set(world, "tally", { label = label })
    room:step(0.5)
  end
  expect(k.join(room:events("cargo.refused"), "detail"), "At lunch Gone home")
end)

test("onCargoTransfer runs once for a transfer, after its goods have moved, and never for none", function()
  local mia, world, room = market(
    [[
    game.onCargoTransfer(function(world, context)
      world:emit("sold", { moved = #context.items, landed = world:countCargo(context.to) })
    end)
  ]],
    "cod*3"
  )
  k.stand(world, mia, 0)
  room:step(1)
  world:moveCargo({ from = mia, to = "stall" })
  room:tick(1)
  expect(room:events("sold"), { { moved = 3, landed = 3 } })
end)

test("the check sees a good as it left, and the other hook and the event as it landed", function()
  local mia, world, room = market(
    [[
    game.checkCargoTransfer(function(_, context) assert(context.item.data == nil) end)
    game.onCargoTransfer(function(_, context) assert(context.items[1].data.weighed) end)
  ]],
    "cod"
  )
  local result =
    world:moveCargo({ from = mia, to = "stall", data = function(good) return { weighed = good.cargo } end })
  room:tick(1)
  local landed = { cargo = "cod", data = { weighed = "cod" } }
  expect({ result.items, room:events("cargo.moved")[1].item }, { { landed }, landed })
end)

test("a refusal or a throw after the move leaves the world as it was", function()
  for index, ending in ipairs({ 'return { detail = "No sale" }', 'error("no sale")' }) do
    local mia, world, room = k.start({ k.store("hold", 0) }, {
      id = "case" .. index,
      rules = [[
      game.onCargoTransfer(function(world, context)
        world:addCoins(context.carrier, 9)
        world:spawn({ kind = "receipt", at = { 0, 0, 0 } })
        world:destroy(context.to)
        ]] .. ending .. " end)",
    })
    world:addCargo(mia, k.load("cod eel"))
    local before = room:hash()
    local result = world:moveCargo({ from = mia, to = "hold" })
    expect({ result.count, result.items, result.refusal, room:hash() }, { 0, {}, "refused", before })
    expect(#room:errors(), index - 1)
  end
end)

test("a station reports a refusal made after the move once, with its words", function()
  local mia, world, room = market([[game.onCargoTransfer(function() return { detail = "No change" } end)]], "cod")
  k.stand(world, mia, 0)
  room:step(1)
  local refused = room:events("cargo.refused")
  expect(
    { #refused, refused[1].reason, refused[1].detail, room:events("cargo.moved") },
    { 1, "refused", "No change", {} }
  )
end)

test("making, consuming and returning goods run no hook", function()
  local mia, world, room, player = market(
    [[
    game.checkCargoTransfer(function() error("asked") end)
    game.onCargoTransfer(function() error("told") end)
  ]],
    "cod*3"
  )
  world:removeCargo(mia)
  world:returnCargo(mia)
  room:tick(1)
  world:addCargo(mia, k.load("eel"))
  player:leave()
  expect(k.held(world, world), "cod cod eel")
end)

test("a hook may move goods on, and one that does so without end is stopped", function()
  local mia, world, room = market(
    [[
    game.onCargoTransfer(function(world, context)
      if context.to.kind == "stall" then world:moveCargo({ from = context.to, to = "cellar" }) end
      if context.to.kind == "left" then world:moveCargo({ from = "left", to = "right" }) end
      if context.to.kind == "right" then world:moveCargo({ from = "right", to = "left" }) end
    end)
  ]],
    "cod eel",
    { k.store("stall", 0), k.store("cellar", 0), k.store("left", 0), k.store("right", 0) }
  )
  world:moveCargo({ from = mia, to = "stall", count = 1 })
  expect(k.held(world, "cellar"), "eel")
  world:moveCargo({ from = mia, to = "left" })
  assert(#room:errors() > 0)
  expect(world:countCargo(mia) + world:countCargo("left") + world:countCargo("right"), 1)
end)

test("returnCargo throws inside a transfer's hook", function()
  local mia, world, room =
    market([[game.onCargoTransfer(function(world, context) world:returnCargo(context.to) end)]], "cod")
  expect(world:moveCargo({ from = mia, to = "stall" }).refusal, "refused")
  k.logged(room, "returnCargo")
end)

test("a worker's sale pays the wallet of whoever owns the worker", function()
  local mia, world, room = market(
    [[
    game.onCargoTransfer(function(world, context) world:addCoins(world:findWalletHolder(context.carrier), 4) end)
  ]],
    "",
    {
      k.taker("stall", 0, { targets = { tags = { "crew" } } }),
      k.thing("mate", 0, { carrier = { capacity = 2 } }, { "crew" }),
    }
  )
  world:set("mate", "owner", { entity = mia })
  world:addCargo("mate", k.load("cod*2"))
  room:step(1)
  expect(mia:get("wallet").coins, 8)
end)

test("a check passes 10,000 goods within one call's budget, and sees those before each", function()
  local _, world, room = k.start({ k.store("hold", 0), k.store("keg", 0) }, {
    rules = [[
    game.checkCargoTransfer(function(_, context)
      local accepted, n = context.accepted, context.item.data.n
      assert(#accepted == n - 1 and (n == 1 or accepted[#accepted].data.n == n - 1))
    end)
    game.on("pour", function(world) world:moveCargo({ from = "hold", to = "keg" }) end)
  ]],
  })
  local goods = {}
  for n = 1, 10000 do
    goods[n] = { cargo = "cod", data = { n = n } }
  end
  world:addCargo("hold", goods)
  world:emit("pour", {})
  room:tick(1)
  expect({ world:countCargo("keg"), room:errors() }, { 10000, {} })
end)

for name, use in pairs({
  ipairs = "local n = 0 for _ in ipairs(a) do n = n + 1 end return n",
  pairs = "local n = 0 for _ in pairs(a) do n = n + 1 end return n",
  next = "return next(a) and #a or 0",
  rawlen = "return rawlen(a)",
  rawget = "return rawget(a, #a) and #a or 0",
  unpack = "return select('#', table.unpack(a))",
  insert = "table.insert(a, 1, { cargo = 'rope' }) return #a - 1",
  remove = "local n = 0 while a[1] do n = n + 1 table.remove(a) end return n",
  sort = "table.sort(a, function(x, y) return x.cargo < y.cargo end) return #a",
  edit = "for i = 1, #a do assert(a[i].cargo ~= 'x') a[i].cargo = 'x' assert(a[i].cargo == 'x') end return #a",
  metatables = "assert(type(a) == 'table' and getmetatable(a) == nil) return #setmetatable(a, {})",
  ["a verb"] = "local tags = a[1] and { cargo = a } assert(not tags or select(2, "
    .. "pcall(world.countCargo, world, world, tags)):find('item 1')) return #a",
}) do
  test("each check's accepted is a list of its own, under " .. name, function()
    local mia, world, room = market(
      ("game.checkCargoTransfer(function(world, context) local a = context.accepted "
        .. "local n = (function() %s end)() if n >= 3 then return { detail = 'n=' .. n } end end)"):format(use),
      "cod eel cod eel cod"
    )
    local result = world:moveCargo({ from = mia, to = "stall" })
    expect({ k.held(world, "stall"), result.detail, room:errors() }, { "cod eel cod", "n=3", {} })
  end)
end

--- A shop whose check refuses until Mia has a coin.
local function shop(goods, check)
  local mia, world, room = k.start({ k.giver("shop", 0, { intervalSeconds = 0.5 }) }, {
    rules = ([[game.checkCargoTransfer(function(_, context)
      if context.carrier:get("wallet").coins == 0 and %s then return { detail = "No coin" } end
    end)]]):format(check or "true"),
  })
  world:addCargo("shop", goods)
  k.stand(world, mia, 0)
  return mia, world, room
end

test("a station asks a refusing check once for each kind, and sees a change of mind in the next tick", function()
  local mia, world, room = shop(k.load("cod*4000 eel cod eel*4000"), "not print('asked')")
  room:tick(1)
  expect({ #room:warnings(), k.refusals(room) }, { 2, "refused" })
  world:addCoins(mia, 1)
  room:tick(1)
  expect(k.held(world, mia), "cod")
end)

test("a check that draws lots is asked about each good", function()
  local mia, world, room = shop(k.load("cod*500"), "math.random() < 0.95")
  room:tick(1)
  expect(k.held(world, mia), "cod")
end)

test("a station that is refused many different goods waits, but no longer than its interval", function()
  local goods = {}
  for n = 1, 600 do
    goods[n] = { cargo = "cod", data = { n = n } }
  end
  local mia, world, room = shop(goods)
  room:tick(1)
  world:addCoins(mia, 1)
  room:tick(29)
  expect({ k.held(world, mia), k.refusals(room) }, { "", "refused" })
  room:tick(1)
  expect(k.held(world, mia), "cod")
end)
