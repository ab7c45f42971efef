-- Bots play at random. Wherever they stop, the round must end, and the gate must start another.
local arena = require("tests.arena")

local FAST = { game = { room = { tickRate = 20 } } }
local ABILITIES = { "firebolt", "mend", "whirlwind" }

local function phase(room) return room.world:get("round").phase end

--- Stands everyone in the gate, which in the pit is among the wolves, until the round is in that phase.
local function waitFor(room, bots, wanted)
  for _ = 1, 240 do
    if phase(room) == wanted then return end
    for _, bot in ipairs(bots) do
      if not bot.character:has("dead") then arena.place(room.world, bot.character, 0, -5) end
    end
    room:step(1)
  end
  error(("the round stays %s, and is never %s"):format(phase(room), wanted))
end

local function playAtRandom(room, bots)
  local index, luck = math.random(#bots), math.random()
  local bot = bots[index]
  if luck < 0.05 then
    bot:leave()
    bots[index] = room:join(bot.id)
  elseif luck < 0.1 then
    bot:disconnect()
    room:step(3 * math.random())
    bot:reconnect()
  elseif luck < 0.4 then
    bot:hold("move", { x = 2 * math.random() - 1, y = 2 * math.random() - 1 })
  elseif luck < 0.7 then
    bot:press("strike")
  else
    bot:cast(ABILITIES[math.random(#ABILITIES)], arena.beasts(room.world, "wolf")[1])
  end
  room:step(math.random() / 2)
end

test("no random play leaves a round that never ends, or a gate that never opens", function()
  local room = open(FAST)
  local bots = { room:join("ann"), room:join("bob") }
  for _ = 1, 4 do
    waitFor(room, bots, "fighting")
    for _ = 1, 120 do playAtRandom(room, bots) end
    for _, bot in ipairs(bots) do bot:hold("move", { x = 0, y = 0 }) end
    waitFor(room, bots, "gathering")
  end
  waitFor(room, bots, "fighting")
end)
