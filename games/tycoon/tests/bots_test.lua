-- Bots play at random. Wherever they stop, a player must still be able to serve a customer.
local diner = require("tests.diner")

local PLACES = { "grill", "second-grill", "fryer", "counter", "counter", "till", "bin", "lost-and-found" }
local FAST = { game = { room = { tickRate = 10, sendRate = 10 } } }

local function act(room, player, id, seconds)
  if not room.world:find(id) then return end
  diner.stand(room, player, id, id:find("pad") and 0 or -1.2)
  player:interact(id)
  room:step(seconds)
end

--- Brings whatever the first in line wants, until the diner has served one more.
local function serve(room, player)
  local world = room.world
  local before = world:get("diner").served
  for _ = 1, 8 do
    local wants = "burger"
    for _, customer in ipairs(diner.all(world, "customer")) do
      if customer:get("customer").slot == 1 and customer:get("customer").state ~= "leaving" then
        wants = customer:get("customer").wants
      end
    end
    for _, id in ipairs({ "bin", wants == "fries" and "fryer" or "grill", "counter" }) do act(room, player, id, 2) end
    if world:get("diner").served > before then return true end
  end
  return false
end

test("no random play leaves a diner that cannot serve", function()
  local room, _, bot = diner.play(nil, FAST)
  for _ = 1, 10 do
    room.world:addCoins(bot.character, 50)
    for _ = 1, 25 do
      local luck = math.random()
      if luck < 0.03 then
        room:crash()
        room, _, bot = diner.play(nil, FAST)
      elseif luck < 0.08 then
        diner.hire(room, bot)
      elseif luck < 0.11 then
        diner.upgrade(room.world, bot, "tray")
      elseif luck < 0.2 then
        act(room, bot, luck < 0.15 and "grill-pad" or "fryer-pad", 3)
      else
        act(room, bot, PLACES[math.random(#PLACES)], 2 * math.random())
      end
    end
    expect(serve(room, bot), true)
  end
  assert(#diner.all(room.world, "worker") > 0 and not room.world:find("fryer-pad"), "the bots built too little")
end)
