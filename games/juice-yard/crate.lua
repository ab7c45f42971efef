-- The crate keeps a player's returned goods for her for a while, and then gives them to anyone.
--
-- The goods stay in the room's recovery store, which knows no owners. The crate's `lostAndFound`
-- lists them: how many of each sort are `kept` for each player, and how many are `free`. Returns join
-- the end of the store, so the goods after the first `listed` are those that are not on the list yet.

---@param good Good
---@return string
local function sortOf(good) return good.data and good.data.golden and "golden " .. good.cargo or good.cargo end

---@param counts table<string, integer>
---@param sort string
---@param change integer
local function adjust(counts, sort, change)
  local count = (counts[sort] or 0) + change
  counts[sort] = count > 0 and count or nil
end

--- Lists the next `count` goods for a player, or with no player as free.
---@param world World
---@param count integer
---@param player string?
local function list(world, count, player)
  local crate = world:find("crate"):get("lostAndFound")
  local counts = crate.free
  if player then
    counts = crate.kept[player] and crate.kept[player].goods or {}
    if crate.kept[player] then world:cancelTimer(crate.kept[player].timer) end
    local timer = world:after(crate.keepSeconds, "crate.release", { player = player })
    crate.kept[player] = { goods = counts, timer = timer }
  end
  local goods = world:readRecovery()
  local last = math.min(crate.listed + count, #goods)
  for index = crate.listed + 1, last do adjust(counts, sortOf(goods[index]), 1) end
  world:set("crate", "lostAndFound", { listed = last, kept = crate.kept, free = crate.free })
end

game.timer("crate.release", function(world, payload)
  local crate = world:find("crate"):get("lostAndFound")
  for sort, count in pairs(crate.kept[payload.player].goods) do adjust(crate.free, sort, count) end
  crate.kept[payload.player] = nil
  world:set("crate", "lostAndFound", { kept = crate.kept, free = crate.free })
end)

-- Whose goods they are. A character may be gone when hers come back, so the crate has a register.

---@param world World
---@param id string The character's.
---@param player string?
local function register(world, id, player)
  local players = world:find("crate"):get("register").players
  players[id] = player
  world:set("crate", "register", { players = players })
end

--- After a deploy, a character is gone until her page resumes, and her goods return only if it does not.
---@param world World
---@param id string
local function strikeOffLater(world, id)
  world:after(world:find("crate"):get("lostAndFound").keepSeconds, "crate.strikeOff", { id = id })
end

for _, topic in ipairs({ "player.joined", "player.resumed" }) do
  game.on(topic, function(world, event) register(world, event.character.id, event.character:get("player").id) end)
end

game.on("player.left", function(world, event) strikeOffLater(world, event.character.id) end)

game.timer("crate.strikeOff", function(world, payload)
  if not world:find(payload.id) then register(world, payload.id, nil) end
end)

game.on("cargo.returned", function(world, event)
  list(world, event.count, world:find("crate"):get("register").players[event.holder.id])
end)

game.on("room.opened", function(world)
  for id in pairs(world:find("crate"):get("register").players) do strikeOffLater(world, id) end
  -- A save from before the list has goods that are on none. This event follows those of a crash's returns.
  world:emit("crate.opened", {})
end)

game.on("crate.opened", function(world) list(world, world:countCargo(world)) end)

-- Handing out

--- What a carrier may take: her own goods first, and then the free ones.
---@param crate table
---@param carrier Entity
---@return table<string, integer> counts
---@return string? player Whose they are, unless they are free.
local function shareOf(crate, carrier)
  local player = carrier:get("player").id
  if crate.kept[player] then return crate.kept[player].goods, player end
  return crate.free
end

game.checkCargoTransfer(function(_, context)
  local crate = context.station and context.station:get("lostAndFound")
  if not crate then return end
  -- The station hands out one good at a time.
  if shareOf(crate, context.carrier)[sortOf(context.item)] then return end
  return { detail = "These are kept for another player" }
end)

game.onCargoTransfer(function(world, context)
  local crate = context.station and context.station:get("lostAndFound")
  if not crate then return end
  local counts, player = shareOf(crate, context.carrier)
  for _, good in ipairs(context.items) do adjust(counts, sortOf(good), -1) end
  if player and next(counts) == nil then
    world:cancelTimer(crate.kept[player].timer)
    crate.kept[player] = nil
  end
  local listed = crate.listed - #context.items
  world:set(context.station, "lostAndFound", { listed = listed, kept = crate.kept, free = crate.free })
end)
