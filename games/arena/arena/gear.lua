-- Each rack in the lobby sells one piece of gear, once to each hero. A piece is a set of stat
-- modifiers under its own source, which the engine saves with her stats.

game.on("interact", function(world, event)
  local gear, buyer = event.entity:get("gear"), event.character
  if not gear then return end
  local owned = buyer:get("hero").gear
  if owned[gear.name] then
    world:notify("arena.refused", { text = "You have the " .. gear.name .. " already" }, buyer)
  elseif not world:spendCoins(buyer, gear.price) then
    world:notify("arena.refused", { text = ("The %s costs %d coins"):format(gear.name, gear.price) }, buyer)
  else
    owned[gear.name] = true
    world:set(buyer, "hero", { gear = owned })
    for stat, modifier in pairs(gear.modifiers) do
      modifier.source = "gear." .. gear.name
      world:addStatModifier(buyer, stat, modifier)
    end
    world:notify("arena.bought", { name = gear.name }, buyer)
  end
end)
