-- Limes are picked from the trees, pressed into bottles, and sold at the counter or to the boat.
-- The stations in game.json move the goods. These rules make, convert and pay for them.

require("crate")

local REGROW_SECONDS = 3
local CAST_OFF_SECONDS = 1.5
local VOYAGE_SECONDS = 14
local ORDER_SMALLEST, ORDER_LARGEST = 4, 12
local BASKET_SLOTS = 12
local SHOP_REACH = 4 -- More than the prompt's, since her page runs ahead of the room.
local NAME_LETTERS_MAX = 16

-- The grove

game.on("room.opened", function(world, event)
  if event.restored then return end
  world:addCargo("tree", { { cargo = "lime", data = { golden = true } }, { cargo = "lime" }, { cargo = "lime" } })
end)

game.system({
  name = "yard.regrow",
  everySeconds = REGROW_SECONDS,
  run = function(world)
    for tree in world:each("tree") do
      if world:hasCargoRoom(tree, 1) then
        local golden = world:random() < tree:get("tree").goldenChance
        world:addCargo(tree, { cargo = "lime", data = golden and { golden = true } or nil })
      end
    end
  end,
})

-- The press

game.system({
  name = "yard.press",
  run = function(world)
    for hopper in world:each("press") do
      local press = hopper:get("press")
      if world.time >= press.readyAtSeconds and world:countCargo(hopper) > 0 and world:hasCargoRoom(press.spout, 1) then
        -- Each call into Lua is one transaction, so a lime cannot go without its bottle coming.
        local lime = world:removeCargo(hopper).items[1]
        world:addCargo(press.spout, { cargo = "lime-juice", data = lime.data })
        world:set(hopper, "press", { readyAtSeconds = world.time + press.seconds })
      end
    end
  end,
})

-- With the press, the spout and her basket all full, this is her way to make room for bottles.
-- It is no station, or it would take the limes of whoever walks past.
game.on("interact", function(world, event)
  if event.entity.kind ~= "compost" then return end
  local limes = { cargo = { "lime" } }
  local count = world:countCargo(event.character, limes)
  if count > 0 then world:removeCargo(event.character, { count = count, filter = limes }) end
  world:notify("compost.tipped", { count = count }, event.character)
end)

-- The counter and the boat

---@param world World
---@param context CargoTransferContext
---@param coins integer
local function pay(world, context, coins)
  local seller = context.carrier and world:findWalletHolder(context.carrier)
  if seller then world:addCoins(seller, coins) end
end

---@param world World
---@param context CargoTransferContext
local function sell(world, context)
  local till = context.to:get("till")
  local coins = #context.items * till.price
  world:removeCargo(context.to, { count = #context.items })
  world:set(context.to, "till", { coins = till.coins + coins })
  pay(world, context, coins)
end

---@param world World
---@param context CargoTransferContext
local function loadBoat(world, context)
  local order = context.to:get("order")
  for _, bottle in ipairs(context.items) do
    pay(world, context, bottle.data and bottle.data.golden and order.goldenPrice or order.price)
  end
  local lacks = order.lacks - #context.items
  world:set(context.to, "order", { lacks = lacks })
  if lacks == 0 then world:after(CAST_OFF_SECONDS, "boat.sail", { boat = context.to.id }) end
end

game.checkCargoTransfer(function(_, context)
  local order = context.to and context.to:get("order")
  if order and #context.accepted >= order.lacks then return { detail = "The order is full" } end
end)

game.onCargoTransfer(function(world, context)
  if not context.to then return end
  if context.to:has("till") then sell(world, context) end
  if context.to:has("order") then loadBoat(world, context) end
end)

game.timer("boat.sail", function(world, payload)
  world:set(payload.boat, "voyage", { leftAtSeconds = world.time, seconds = VOYAGE_SECONDS })
  world:set(payload.boat, "cargoStation", { enabled = false })
  world:after(VOYAGE_SECONDS / 2, "boat.unload", payload)
  world:after(VOYAGE_SECONDS, "boat.return", payload)
end)

game.timer("boat.unload", function(world, payload) world:removeCargo(payload.boat, { count = ORDER_LARGEST }) end)

game.timer("boat.return", function(world, payload)
  local wants = ORDER_SMALLEST + math.floor(world:random() * (ORDER_LARGEST - ORDER_SMALLEST + 1))
  world:remove(payload.boat, "voyage")
  world:set(payload.boat, "order", { wants = wants, lacks = wants })
  world:set(payload.boat, "cargoStation", { enabled = true })
  world:notify("boat.returned", { wants = wants })
end)

-- The basket shop

--- The level is in the player's own save, so her basket follows her from room to room.
---@param world World
---@param character Entity
---@return integer capacity
local function fitBasket(world, character)
  local capacity = BASKET_SLOTS + character:get("basket").level * world:find("shop"):get("shop").slots
  world:setCarryCapacity(character, capacity)
  return capacity
end

-- Her page names the level and the price that it showed, so she never pays for more than she saw.
game.command("buyBasket", function(world, buyer, offer)
  local stall = world:find("shop")
  local shop, here, there = stall:get("shop"), buyer:get("transform"), stall:get("transform")
  local level = buyer:get("basket").level + 1
  local price = shop.price * level
  if (here.x - there.x) ^ 2 + (here.z - there.z) ^ 2 > SHOP_REACH ^ 2 then world:refuse("Come to the shop") end
  if level > shop.levels then world:refuse("Yours is the biggest there is") end
  if offer.level ~= level or offer.price ~= price then world:refuse("That offer has changed") end
  if not world:spendCoins(buyer, price) then world:refuse(("A bigger basket costs %d coins"):format(price)) end
  world:set(buyer, "basket", { level = level })
  world:notify("basket.bought", { capacity = fitBasket(world, buyer) }, buyer)
end)

-- Players

game.on("player.joined", function(world, event)
  fitBasket(world, event.character)
  -- Newcomers stand apart, each within reach of the first tree.
  world:set(event.character, "transform", { x = world:random() * 2.4 - 1.2 })
end)

game.command("rename", function(world, character, payload)
  local _, letters = payload.name:gsub("[^\128-\191]", "")
  if letters == 0 or letters > NAME_LETTERS_MAX then return false end
  world:setPlayerName(character, payload.name)
  return true
end)
