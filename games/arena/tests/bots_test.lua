-- Bots play at random. Wherever they stop, the round must end, and the gate must start another.
local arena = require("tests.arena")

local FAST = { room = { tickRate = 20 } }
local ABILITIES = { "firebolt", "mend", "whirlwind" }

--- Stands everyone among the wolves, until they are sent back to the lobby.
local function waitForTheEnd(match, bots)
  for _ = 1, 240 do
    if bots[1].room ~= match and bots[2].room ~= match then return end
    for _, bot in ipairs(bots) do
      bot:hold("move", { x = 0, y = 0 })
      if not bot.character:has("dead") then arena.place(match.world, bot.character, 0, -5) end
    end
    match:step(1)
  end
  error("the round stays " .. match.world:get("round").phase)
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
  local lobby = open({ id = "lobby-1", game = FAST })
  local bots = { lobby:join("ann"), lobby:join("bob") }
  for _ = 1, 4 do
    arena.wait(bots)
    local match = bots[1].room
    expect(match.world.room.kind, "match")
    for _ = 1, 120 do
      local phase = match.world:get("round").phase
      if phase == "won" or phase == "lost" then break end
      playAtRandom(match, bots)
    end
    waitForTheEnd(match, bots)
    expect({ bots[1].room.id, bots[2].room.id }, { "lobby-1", "lobby-1" })
  end
end)
