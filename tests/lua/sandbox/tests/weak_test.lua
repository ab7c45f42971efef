-- Weak tables load, and keep their entries whenever the collector runs.

for name, make in pairs({
  ["a mode in its metatable"] = 'return setmetatable({}, { __mode = "kv" })',
  ["a mode assigned afterwards"] = 'local meta = {} local t = setmetatable({}, meta) meta.__mode = "kv" return t',
  ["a mode whose name is computed"] = 'return setmetatable({}, { ["__" .. "mode"] = "kv" })',
}) do
  test("garbage takes nothing from a table with " .. name, function()
    local room = open({
      rules = ([[
      local function weak() %s end
      local function fill(t) for n = 1, 50 do t[{}] = { n } end return t end
      local function count(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end
      local loaded = fill(weak())
      game.on("churn", function(world)
        local fresh = fill(weak())
        for _ = 1, 40 do local _ = ("x"):rep(100):rep(1000) end
        world:emit("left", { count(loaded), count(fresh), getmetatable(loaded)["__" .. "mode"] })
      end)]]):format(make),
    })
    -- In all, this makes more garbage than the memory budget holds.
    for _ = 1, 40 do
      room.world:emit("churn", {})
      room:tick(1)
      expect(room:events("left"), { { 50, 50, "kv" } })
    end
  end)
end

test("a weak cache that never stops growing gives way before memory runs out", function()
  local room = open({
    rules = [[
    local cache = setmetatable({}, { __mode = "k" })
    game.on("work", function(world)
      local key = {}
      cache[key] = ("x"):rep(1024):rep(4096)
      world:emit("done", { #cache[key] })
    end)]],
  })
  for _ = 1, 50 do
    room.world:emit("work", {})
    room:tick(1)
  end
  expect({ #room:events("done"), room:errors() }, { 50, {} })
end)

test("a class library's heirs and a collision grid's cells are walked in the order made", function()
  local room = open({
    rules = [[
    local function class(name, parent)
      local made = { name = name, heirs = setmetatable({}, { __mode = "k" }) }
      if parent then parent.heirs[made] = true end
      return setmetatable(made, { __index = parent })
    end
    local animal = class("animal")
    for _, name in ipairs({ "seal", "gull", "crab" }) do class(name, animal) end
    game.on("look", function(world)
      local row, names = setmetatable({}, { __mode = "v" }), {}
      for heir in pairs(animal.heirs) do row[#row + 1] = { item = heir } end
      for _, cell in ipairs(row) do names[#names + 1] = cell.item.name end
      world:emit("seen", names)
    end)]],
  })
  room.world:emit("look", {})
  room:tick(1)
  expect(room:events("seen"), { { "seal", "gull", "crab" } })
end)
