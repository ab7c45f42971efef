-- Each rack in the lobby sells one piece of gear, once to each hero. A piece is a set of stat
-- modifiers under its own source, which the engine saves with her stats.

local RACK_REACH = 4 -- More than the prompt's, since her page runs ahead of the room.

---@param world World
---@param buyer Entity
---@param name string
local function gearNear(world, buyer, name)
  for _, rack in ipairs(world:near(buyer, RACK_REACH, { tags = { "rack" } })) do
    if rack:get("gear").name == name then return rack:get("gear") end
  end
end

-- Her page names the piece and the price that it showed, so she never pays for more than she saw.
game.command("buy", function(world, buyer, offer)
  local gear, owned = gearNear(world, buyer, offer.name), buyer:get("hero").gear
  if not gear then return world:refuse("Come to the rack") end
  if owned[gear.name] then world:refuse("You have the " .. gear.name .. " already") end
  if offer.price ~= gear.price then world:refuse("That offer has changed") end
  if not world:spendCoins(buyer, gear.price) then world:refuse(("You need %d coins"):format(gear.price)) end
  owned[gear.name] = true
  world:set(buyer, "hero", { gear = owned })
  for stat, modifier in pairs(gear.modifiers) do
    modifier.source = "gear." .. gear.name
    world:addStatModifier(buyer, stat, modifier)
  end
  world:notify("arena.bought", { name = gear.name }, buyer)
end)
