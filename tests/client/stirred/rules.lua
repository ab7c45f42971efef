-- `stir` changes the world at random, and answers what the world then is.
local TRAITS = { "open", "private", "flag", "transform", "wallet", "scope", "owner" }

local function pick(world, list)
  return list[1 + math.floor(world:random() * #list)]
end

local function upTo(world, count)
  return math.floor(world:random() * (count + 1))
end

local function all(world, trait)
  local entities = {}
  for entity in world:each(trait) do
    entities[#entities + 1] = entity
  end
  return entities
end

local function edited(world, fields)
  local list = fields and fields.list or {}
  for _ = 1, upTo(world, 3) do
    if #list > 0 and world:random() < 0.45 then
      table.remove(list, 1 + upTo(world, #list - 1))
    else
      table.insert(list, 1 + upTo(world, #list), pick(world, { 1, 2, "fig", { cargo = "fig" }, { 3 } }))
    end
  end
  return list
end

local function things(world)
  local found = {}
  for _, entity in ipairs(all(world, "transform")) do
    found[#found + 1] = entity.kind == "thing" and entity or nil
  end
  return found
end

local changes = {
  function(world, thing)
    world:destroy(thing)
  end,
  function(world, thing)
    world:set(thing, "open", { number = world:random(), list = edited(world, thing:get("open")) })
  end,
  function(world, thing)
    world:set(thing, "open", { text = "t" .. upTo(world, 2), map = { key = upTo(world, 2) } })
  end,
  function(world, thing)
    world:set(thing, "private", { number = world:random(), list = edited(world, thing:get("private")) })
  end,
  function(world, thing)
    world:set(thing, "secret", { text = "marzipan" })
    world:set(thing, "flag", {})
  end,
  function(world, thing)
    world:remove(thing, pick(world, { "open", "private", "flag", "scope", "owner", "obstacle" }))
  end,
  function(world, thing)
    world:set(thing, "transform", { x = world:random() * 200 - 100 })
  end,
  function(world, thing)
    world:set(thing, "obstacle", { radius = 1 })
  end,
  function(world, thing)
    world:set(thing, "scope", { players = pick(world, { {}, { "ann" }, { "ben" }, { "ann", "cy" } }) })
  end,
  function(world, thing)
    local owner = pick(world, all(world, world:random() < 0.5 and "player" or "transform"))
    -- An owner is always the older, so that there is no ring of them.
    if owner:has("player") or tonumber(owner.id:sub(2)) < tonumber(thing.id:sub(2)) then
      world:set(thing, "owner", { entity = owner })
    end
  end,
  function(world, thing)
    for _ = 1, upTo(world, 30) do
      local data = world:random() < 0.3 and { serial = upTo(world, 1000) } or nil
      world:addCargo(thing, { cargo = pick(world, { "fig", "nut" }), data = data })
    end
  end,
  function(world, thing)
    world:removeCargo(thing, { count = 1 + upTo(world, 5), filter = { cargo = { pick(world, { "fig", "nut" }) } } })
  end,
  function(world)
    local character = pick(world, all(world, "player"))
    world:set(character, "private", { number = world:random() })
    world:set(character, "transform", { x = 500 + world:random() })
    world:remove(character, pick(world, { "open", "private", "flag" }))
    world:set(character, pick(world, { "open", "flag" }), {})
    world:addCoins(character, upTo(world, 2 ^ 40))
  end,
}

local function stir(world)
  local found = things(world)
  if #found < 4 or world:random() < 0.08 then
    world:spawn({ kind = "thing", at = { 0, 0, 0 }, components = { cargoStore = { capacity = 60 } } })
  else
    pick(world, changes)(world, pick(world, found))
  end
end

game.command("stir", function(world, _, payload)
  for _ = 1, payload.times do
    local undone = world:random() < 0.2
    local _, message = world:transact(function()
      stir(world)
      assert(not undone, "undone")
    end)
    assert(not message or message:find("undone"), message)
  end

  local truth = {}
  for _, entity in ipairs(all(world, "transform")) do
    local traits = { solid = entity:has("obstacle"), goods = entity.kind == "thing" and world:readCargo(entity) }
    for _, trait in ipairs(TRAITS) do
      traits[trait] = entity:get(trait)
    end
    truth[entity.id] = traits
  end
  return truth
end)
