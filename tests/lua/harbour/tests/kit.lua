-- Short ways to set a scene in the harbour, and to read what came of it.
local kit = {}

--- Goods from words: "cod eel*3" is a cod and then three eels.
function kit.load(words)
  local goods = {}
  for kind, times in words:gmatch("([%a-]+)%*?(%d*)") do
    for _ = 1, tonumber(times) or 1 do
      table.insert(goods, { cargo = kind })
    end
  end
  return goods
end

--- One field of each item, joined by spaces.
function kit.join(list, field)
  local parts = {}
  for _, item in ipairs(list) do
    table.insert(parts, tostring(item[field]))
  end
  return table.concat(parts, " ")
end

function kit.held(world, holder) return kit.join(world:readCargo(holder), "cargo") end

--- An entry whose kind is its id.
function kit.thing(id, x, components, tags)
  return { id = id, kind = id, at = { x, 0, 0 }, components = components, tags = tags }
end

function kit.store(id, x, capacity) return kit.thing(id, x, { cargoStore = { capacity = capacity } }) end

local function station(direction)
  return function(id, x, settings)
    local fields = { direction = direction }
    for name, value in pairs(settings or {}) do
      fields[name] = value
    end
    return kit.thing(id, x, { cargoStation = fields })
  end
end
kit.giver, kit.taker = station("to-carrier"), station("to-store")

--- Options for `open`: the entries, with any other options.
function kit.with(spawns, options)
  options = options or {}
  options.game = options.game or {}
  options.game.spawns = spawns
  return options
end

--- Opens a room, and seats Mia far from everything. Answers her character, the world, the room and her.
function kit.start(spawns, options)
  local room = open(kit.with(spawns, options))
  local player = room:join("mia")
  return player.character, room.world, room, player
end

function kit.stand(world, entity, x, z) world:set(entity, "transform", { x = x, z = z or 0 }) end

function kit.spot(entity)
  local at = entity:get("transform")
  return { at.x, at.y, at.z }
end

function kit.level(entity, resource) return entity:get(resource).current end

function kit.refusals(room, topic) return kit.join(room:events(topic or "cargo.refused"), "reason") end

function kit.about(actual, expected, slack)
  local close = math.abs(actual - expected) <= (slack or 1e-7)
  if not close then error(("%s is not about %s"):format(actual, expected), 2) end
end

function kit.says(text, ...)
  for _, part in ipairs({ ... }) do
    if not tostring(text):find(part, 1, true) then error(("%q does not say %q"):format(tostring(text), part), 2) end
  end
end

--- The action must throw a message with each of the parts in it.
function kit.fails(action, ...)
  local passed, message = pcall(action)
  if passed then error("it did not throw", 2) end
  kit.says(message, ...)
end

--- The room must have logged just one error, with each of the parts in it.
function kit.logged(room, ...)
  local errors = room:errors()
  if #errors ~= 1 then error(("%d errors were logged: %s"):format(#errors, table.concat(errors, "; ")), 2) end
  kit.says(errors[1], ...)
end

--- Source for rules that write each event of these topics into the world's tally, in order.
function kit.diary(...)
  return ([[
    for _, topic in ipairs({ "%s" }) do
      game.on(topic, function(world)
        local tally = world:get("tally")
        world:set(world, "tally", { label = (tally and tally.label .. " " or "") .. topic })
      end)
    end
  ]]):format(table.concat({ ... }, '", "'))
end

return kit
