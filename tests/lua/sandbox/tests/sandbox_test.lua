local opened = 0

--- Runs the source as one handler. Answers what it returned, or nil and the errors that were logged.
local function run(source, prelude)
  opened = opened + 1
  local room = open({
    id = "room" .. opened,
    rules = 'game.on("run", function(world) world:emit("answer", { value = '
      .. "(function() "
      .. source
      .. " end)() }) end) "
      .. (prelude or ""),
  })
  room.world:emit("run", {})
  room:tick(1)
  local answer = room:events("answer")[1]
  local errors = table.concat(room:errors(), "\n")
  if answer then return answer.value, errors end
  return nil, errors
end

local function says(text, ...)
  for _, part in ipairs({ ... }) do
    assert(text:find(part, 1, true), ("%q does not say %q"):format(text, part))
  end
end

local function stopped(source, ...)
  local answer, errors = run(source)
  expect(answer, nil)
  says(errors, "rules.lua:1", ...)
end

local function gives(source, expected) expect({ run(source) }, { expected, "" }) end

local function refused_at_load(options, ...)
  local loaded, message = pcall(open, options)
  expect(loaded, false)
  says(message, ...)
end

test(
  "a script reaches no file, clock, compiler or collector",
  function()
    gives(
      [[return io or os or debug or package or coroutine or load or loadfile or dofile or collectgarbage
    or string.dump or math.randomseed or getmetatable("") or getmetatable(_G) or getmetatable(world) or "none"]],
      "none"
    )
  end
)

test("globals can be set while loading, and never after", function()
  expect({ run("return PRICE", "PRICE = 4") }, { 4, "" })
  says(select(2, run("PRICE = 5", "PRICE = 4")), "rules.lua:1", '"PRICE"')
  stopped("visits = 1", '"visits"')
  stopped("_G.visits = 1", '"visits"')
  stopped("string.visits = 1", '"string.visits"')
  stopped("math.floor = nil", '"math.floor"')
  stopped('rawset(_G, "visits", 1)', "rawset")
  stopped("setmetatable(_G, nil)", "protected")
  stopped('game.on("late", print)', "while the file loads")
end)

for name, source in pairs({
  ["a plain loop"] = "while true do end",
  ["pcall"] = "while true do pcall(function() while true do end end) end",
  ["a pcall whose answer is returned"] = "return pcall(function() while true do end end)",
  ["xpcall's handler"] = "return xpcall(error, function() while true do end end)",
  ["xpcall's handler after the budget"] = "xpcall(function() while true do end end, function() while true do end end)",
  ["transact"] = "while true do world:transact(function() while true do end end) end",
  ["a __close handler"] = "local function spin() repeat until false end "
    .. "local _ <close> = setmetatable({}, { __close = spin }) spin()",
  ["an error's __tostring"] = "error(setmetatable({}, { __tostring = function() while true do end end }))",
  ["a sort's comparison"] = "table.sort({ 1, 2 }, function() while true do end end)",
  ["a pattern that backtracks"] = [[return ("a"):rep(60):find(("a*"):rep(12) .. "b")]],
  ["a lazy pattern in gsub"] = [[return ("a"):rep(200000):gsub(".-b", "")]],
  ["gmatch"] = [[for _ in ("("):rep(200000):gmatch("%b()") do end]],
  ["a plain search"] = [[return ("a"):rep(2000000):find(("a"):rep(1000000) .. "b", 1, true)]],
  ["string.rep of nothing"] = [[return (""):rep(1e15)]],
  ["table.move"] = "table.move({}, 1, 1e15, 2)",
  ["table.insert"] = "table.insert(setmetatable({}, { __len = function() return 1 << 50 end }), 1, 0)",
  ["joining long strings"] = [[local long = ("x"):rep(1 << 20) while true do local _ = long .. "y" end]],
  ["a loop of verbs"] = [[while true do world:addCargo(world, { cargo = "pebble" }) end]],
  ["a loop of prints"] = "while true do pcall(print, setmetatable({}, { __tostring = error })) end",
}) do
  test("the instruction budget holds through " .. name, function() stopped(source, "budget") end)
end

test("a hook that spends the budget ends the call that set it off", function()
  local answer, errors = run(
    [[
    world:addCargo("jar", { cargo = "pebble" })
    for _ = 1, 1000 do world:moveCargo({ from = "jar", to = world }) end
    return "survived"
  ]],
    "game.onCargoTransfer(function() while true do end end)"
  )
  expect({ answer, select(2, errors:gsub("budget", "")) }, { nil, 2 })
end)

test("the memory budget holds, under pcall too", function()
  stopped([[return ("x"):rep(1 << 30)]], "memory")
  stopped(
    [[local all = {} while true do pcall(function() all[#all + 1] = ("x"):rep(1 << 10):rep(1 << 10) end) end]],
    "memory"
  )
end)

test("a call that ran out is undone, and the next has a whole budget", function()
  local room = open({
    rules = [[
    game.on("hog", function(world)
      world:set(world, "box", { number = 1 })
      local text = "x"
      while true do text = text .. text end
    end)
    game.on("work", function(world)
      local sum = 0
      for count = 1, 1000000 do sum = sum + count end
      world:emit("sum", { sum, #("x"):rep(1 << 10):rep(1 << 14) })
    end)
  ]],
  })
  for _, topic in ipairs({ "hog", "work", "work" }) do
    room.world:emit(topic, {})
  end
  room:tick(1)
  expect({ #room:errors(), room.world:get("box"), room:events("sum")[2] }, { 1, nil, { 500000500000, 1 << 24 } })
end)

test("endless recursion is an error like any other", function()
  stopped("local function dive() return 1 + dive() end return dive()")
  stopped("local function dive() assert(world:transact(dive)) end dive()")
  stopped([[local function dive() return (("x"):gsub(".", dive)) end return dive()]])
end)

test(
  "a loop while loading is stopped, with its line",
  function() refused_at_load({ rules = "\nwhile true do end" }, "rules.lua:2:1", "budget") end
)

test("finalizers are refused", function() stopped("setmetatable({}, { __gc = print })", "__gc") end)

test("pcall and xpcall catch ordinary errors as Lua's do", function()
  gives("return { pcall(math.max, 1, 2) }", { true, 2 })
  gives("return { pcall(error, { code = 7 }) }", { false, { code = 7 } })
  gives("return { xpcall(error, string.upper, 'low', 0) }", { false, "LOW" })
  gives("return { xpcall(table.unpack, error, { 1, 2 }) }", { true, 1, 2 })
  gives("return (pcall(world.addCargo, world, 'lid', 5))", false)
end)

test("an error has its file and line, whatever was thrown", function()
  stopped('error("bare", 0)', "bare")
  stopped("assert(false)", "assertion failed")
  stopped("error({})", "table")
  stopped("error()", "nil")
  stopped([[error("caf\xe9 noir")]], "caf? noir")
  gives([[return select(2, world:transact(function() error("caf\xe9 noir", 0) end))]], "caf? noir")
end)

test("ordinary patterns are not mistaken for runaway ones", function()
  gives(
    [[local text, count = ("one, two, three; "):rep(3000), 0
    for _ in text:gmatch("(%w+),%s*(%w+),%s*(%w+);") do count = count + 1 end
    return { count, select(2, text:gsub("%f[%w]%w+", "%0")), #text:match("^%s*(.-)%s*$") }]],
    { 3000, 9000, 50999 }
  )
  stopped([[return ("a"):find("[a")]], "malformed")
  stopped([[return ("a"):match("(a%2)")]], "capture")
end)

test("patterns answer as they do outside the budget", function()
  local pieces = {
    "a",
    "b",
    ".",
    "%a",
    "%D",
    "[ab]",
    "[^a]",
    "[a-c%d]",
    "[]",
    "*",
    "+",
    "-",
    "?",
    "(",
    ")",
    "()",
    "%1",
    "%b()",
    "%f[a]",
    "%f",
    "%b",
    "^",
    "$",
    "%",
    "]",
    "\0",
  }
  local cases = {}
  for index = 1, 1500 do
    local pattern, text = "", ""
    for _ = 1, math.random(0, 6) do
      pattern = pattern .. pieces[math.random(#pieces)]
    end
    for _ = 1, math.random(0, 8) do
      text = text .. string.char(("aab(1)\0"):byte(math.random(7)))
    end
    cases[index] = ("{ %q, %q, %d }"):format(text, pattern, math.random(-9, 10))
  end
  local answer, errors = run([[
    local matched = 0
    for _, case in ipairs({ ]] .. table.concat(cases, ",") .. [[ }) do
      local found, start = pcall(string.find, case[1], case[2], case[3])
      pcall(string.gsub, case[1], case[2], "")
      pcall(string.gmatch, case[1], case[2], case[3])
      if found and start then matched = matched + start end
    end
    return matched]])
  local expected = 0
  for _, case in ipairs(cases) do
    local text, pattern, from = case:gsub("\\0+", "\0"):match('^{ "(.-)", "(.-)", (.-) }$')
    local found, start = pcall(string.find, text, pattern, tonumber(from))
    if found and start then expected = expected + start end
  end
  expect({ answer, errors }, { expected, "" })
end)

test("pairs and next give numbers, text, booleans, entities and then tables, each in order", function()
  local source = [[
    local first, second, keys = {}, {}, {}
    local mixed = { [second] = "second", [world:find("lid")] = "lid", b = "b", [true] = "true",
      [2.5] = "2.5", ab = "ab",
      [world:find("jar")] = "jar", [-1] = "-1", [first] = "first", a = "a", [10] = "10", [false] = "false", B = "B" }
    for _, name in %s do keys[#keys + 1] = name end
    return table.concat(keys, " ")]]
  for _, walk in ipairs({ "pairs(mixed)", "next, mixed" }) do
    gives(source:format(walk), "-1 2.5 10 B a ab b false true jar lid first second")
  end
end)

test(
  "pairs skips what is cleared meanwhile, and honours __pairs",
  function()
    gives(
      [[local all, seen = { a = 1, b = 2, c = 3 }, ""
    for name in pairs(all) do seen, all.b = seen .. name, nil end
    local custom = setmetatable({}, { __pairs = function() return ipairs({ "x" }) end })
    for _, name in pairs(custom) do seen = seen .. name end
    for name in pairs(utf8) do seen = seen .. name:sub(1, 1) end
    return seen]],
      "acxcccclo"
    )
  end
)

test("table.sort keeps ties in their order", function()
  gives(
    [[local list = {}
    for index = 1, 501 do list[index] = { rank = index * 7 % 5, index = index } end
    table.sort(list, function(a, b) return a.rank < b.rank end)
    for at = 2, #list do
      local a, b = list[at - 1], list[at]
      assert(a.rank < b.rank or (a.rank == b.rank and a.index < b.index))
    end
    local words = { "pear", "fig", "apple" }
    table.sort(words)
    return { #list, words }]],
    { 501, { "apple", "fig", "pear" } }
  )
  stopped("table.sort({ 1, 'a' })", "compare")
end)

test("no address reaches a script", function()
  gives(
    [[return ("%s %s %s %5s %s"):format(tostring({}), print, world, world:find("jar"), 0 / 0)]],
    "table function world    e1 nan"
  )
  stopped([[return ("%p"):format({})]], "%p")
end)

test("math.random draws from the room's generator, and is undone with it", function()
  gives(
    [[local drawn
    world:transact(function() drawn = world:random() error("undo") end)
    local seen = {}
    assert(math.random() == drawn)
    for _ = 1, 100 do seen[math.random(3)], seen[math.random(4, 5)] = true, true end
    return seen]],
    { true, true, true, true, true }
  )
  stopped("math.random(0)", "range")
  refused_at_load({ rules = "math.random()" }, "rules.lua:1", "loading")
end)

test(
  "whole numbers arrive as integers, and others as they were",
  function()
    gives(
      [[world:set(world, "box", { list = { 6.0, -0.0, 2 ^ 53 - 1, 0.1, 1e300 } })
    local text = table.concat(world:get("box").list, " ")
    return text]],
      "6 0 9007199254740991 0.1 1e+300"
    )
  end
)

test("what cannot be data is refused by its place and its cause", function()
  local function set(value, ...) stopped(('world:set(world, "box", { table = %s })'):format(value), ...) end
  set("(function() local a = {} a.b = { a } return a end)()", "table.b[1]", "cycle")
  set("{ a = { 1, nil, 3 } }", "table.a", "sparse")
  set("{ 1, a = 2 }", "mixed")
  set("{ [0] = 1 }", "key")
  set("{ [world] = 1 }", "key")
  set([[{ name = "\xff" }]], "table.name", "UTF-8")
  set([[{ ["\xff"] = 1 }]], "UTF-8")
  set("{ run = print }", "function")
  set("(function() local a = {} for _ = 1, 1000 do a = { a = a } end return a end)()", "deep")
  set("(function() local a = {} for _ = 1, 28 do a = { a = a, b = a } end return a end)()")
  set([[{ text = ("x"):rep(100000) }]], "table")
end)

test("an answer that cannot be data fails the call, at its rule's line", function()
  local room = open({
    game = { commands = { ask = {} } },
    rules = [[

    game.command("ask", function(world)
      world:set(world, "box", {})
      return { size = 1 / 0 }
    end)]],
  })
  expect({ (room:join("mia"):send("ask")), room.world:get("box") }, {})
  says(room:errors()[1], "rules.lua:2", "size")
end)

test("a misspelt name gets the nearest, and a dot for a colon is pointed out", function()
  stopped("world:addCrago()", '"addCrago"', '"addCargo"')
  stopped("return world.tik", '"tick"')
  stopped('return world:find("jar").knid', '"kind"')
  stopped('return world:find("jar").transform', 'get("transform")')
  stopped('world.find("jar")', "colon")
  stopped('world:find("jar").get("box")', "colon")
  stopped("world.tick = 1", "world:set")
  stopped('world:find("jar").kind = "pot"', "world:set")
  refused_at_load({ rules = "game.sytem{}" }, "rules.lua:1", '"system"')
  refused_at_load({ rules = 'game.on("a")' }, "rules.lua:1", "function")
end)

test(
  "one entity has one handle, which is a key, and outlasts it",
  function()
    gives(
      [[local jar = world:find("jar")
    local names = { [jar] = "mine" }
    for _ = 1, 5000 do world:despawn(world:spawn({ kind = "dust", at = { 0, 0, 0 } })) end
    local found = names[world:each("cargoStore")()]
    world:destroy(jar)
    return { found, jar.id, jar.kind, jar.tags, jar.alive, jar:has("cargoStore") }]],
      { "mine", "e1", "jar", { "glass" }, false, true }
    )
  end
)

test("a trait may name an entity that is long gone", function()
  local room = open()
  local world, jar = room.world, room.world:find("jar")
  world:set("lid", "owner", { entity = jar })
  world:destroy(jar)
  room:tick(2)
  local owner = world:find("lid"):get("owner").entity
  expect(
    { owner == jar, owner.id, owner.alive, owner:get("transform"), jar:has("transform") },
    { true, "e1", false, nil, false }
  )
end)

test("require loads a module once, while loading, and from the game's folder alone", function()
  expect(
    { run('return { require("lib.prices") == PRICES, PRICES.pebble }', 'PRICES = require("lib.prices")') },
    { { true, 3 }, "" }
  )
  stopped('require("lib.prices")', "top of the file")
  refused_at_load({ rules = 'require("lib.none")' }, "rules.lua:1", "lib/none.lua")
  refused_at_load({ rules = 'require("lib.loop")' }, "lib/loop.lua:1", "cycle")
  refused_at_load({ predicted = 'require("rules")', rules = "" }, "predicted.lua:1", "rules.lua")
  for _, name in ipairs({ "..lib", "../sandbox/lib/prices", "/lib/prices", "lib.", "", "lib\0" }) do
    refused_at_load({ rules = ("require(%q)"):format(name) }, "module's name")
  end
end)

test("a syntax error has its file and line, and compiled code is refused", function()
  refused_at_load({ rules = "local a = 1\nlocal = 2" }, "rules.lua:2:7: ", "expected")
  refused_at_load({ predicted = "\n\nerror('early')" }, "predicted.lua:3:1: early")
  refused_at_load({ rules = "\27Lua" }, "rules.lua:1", "binary")
end)

test("print goes to the room's log, with its place", function()
  local room = open({ rules = 'game.on("room.opened", function(world) print("jar is", world:find("jar"), 2) end)' })
  expect(room:warnings(), { "rules.lua:1: jar is e1 2" })
end)

test("a pasted character that Lua cannot read is named, at its place", function()
  local function named(source, ...) refused_at_load({ rules = source }, ...) end
  named('local a = "\u{a0}" -- \u{201c}\nlocal b =\u{a0}1', "rules.lua:2:10:", "no-break space (U+00A0)")
  named("local a = { b\u{200b} = 1 }", "rules.lua:1:14:", "zero-width space (U+200B)")
  named("local a = \u{201c}b\u{201d}", "rules.lua:1:11:", "curly quote (U+201C)")
  named('local a = "b\u{201d}\nlocal c', "rules.lua:1:13:", "curly quote (U+201D)")
  named("local a = 2 \u{2013} 1", "dash (U+2013)")
  named("local caf\u{e9}", "rules.lua:1:10:", "U+00E9")
  named("\u{a0}", "rules.lua:1:1:", "U+00A0")
  named('local a = "b\nlocal c', "unfinished string")
end)

test("a name in game.json with an unseen character in it is shown with that character", function()
  refused_at_load({ game = { room = { ["tickRate\u{a0}"] = 30 } } }, '"tickRate\\u00a0"', "no-break space (U+00A0)")
end)
