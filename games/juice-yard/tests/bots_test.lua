-- Bots play at random. Wherever they stop, each of them must still be able to earn a coin.
local yard = require("tests.yard")

-- Limes are picked more often than bottles are sold, which is how a yard fills up.
local PLACES = { "tree", "west-tree", "east-tree", "tree", "west-tree", "east-tree", "press", "press", "press" }
local RARE_PLACES = { "spout", "counter", "boat", "crate", "compost" }
local FAST = { game = { room = { tickRate = 10, sendRate = 10 } } }

local function act(room, player, id, seconds)
  yard.visit(room, player, id)
  player:interact(id)
  room:step(seconds)
  room.world:set(player.character, "transform", { x = -7, z = 18 })
end

local function isJammed(world, player)
  local limes = world:countCargo(player.character, { cargo = { "lime" } })
  local isFull = limes == player.character:get("carrier").capacity
  return isFull and not world:hasCargoRoom("press", 1) and not world:hasCargoRoom("spout", 1)
end

local function earn(room, player)
  local before = yard.coins(player)
  for _, id in ipairs({ "counter", "tree", "press", "compost", "spout", "counter" }) do
    act(room, player, id, 3)
    if yard.coins(player) > before then return true end
  end
  return false
end

test("no random play leaves a player with no way to earn", function()
  local room = open(FAST)
  local bots, jams = { room:join("ann"), room:join("bob") }, 0
  for _ = 1, 12 do
    for _ = 1, 40 do
      local index, luck = math.random(#bots), math.random()
      if luck < 0.02 then
        room:crash()
        room = open(FAST)
        bots = { room:join("ann"), room:join("bob") }
      elseif luck < 0.04 then
        bots[index]:leave()
        bots[index] = room:join(bots[index].id)
      else
        local places = luck < 0.12 and RARE_PLACES or PLACES
        act(room, bots[index], places[math.random(#places)], 2 * math.random())
      end
    end
    for _, bot in ipairs(bots) do
      if isJammed(room.world, bot) then jams = jams + 1 end
      expect(earn(room, bot), true)
    end
    expect(room.world:find("crate"):get("lostAndFound").listed, room.world:countCargo(room.world))
  end
  assert(jams > 0, "the bots never filled the press, the spout and a basket")
end)
