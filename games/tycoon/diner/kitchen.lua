-- Cookers make food, the counter has a shelf for each kind, and the bin gets rid of it.

local kitchen = {}

--- The cookers that a pad no longer locks.
---@param world World
---@return Entity[]
function kitchen.openCookers(world)
  local open = {}
  for cooker in world:each("cooker") do
    if cooker:get("cargoStation").enabled then open[#open + 1] = cooker end
  end
  return open
end

--- How much of one kind of food waits on the counter.
---@param world World
---@param food CargoKindName
---@return integer
function kitchen.stock(world, food) return world:countCargo("counter", { cargo = { food } }) end

game.system({
  name = "diner.cook",
  everySeconds = 0.25,
  run = function(world)
    for _, station in ipairs(kitchen.openCookers(world)) do
      local cooker = station:get("cooker")
      if world.time >= cooker.readyAt and world:hasCargoRoom(station, 1) then
        world:addCargo(station, { cargo = cooker.makes })
        world:set(station, "cooker", { readyAt = world.time + cooker.seconds })
      end
    end
  end,
})

-- Without a limit for each kind, a counter full of burgers would leave no room for fries.
game.checkCargoTransfer(function(world, context)
  local menu = context.to and context.to:get("menu")
  if menu and kitchen.stock(world, context.item.cargo) + #context.accepted >= menu.shelf then
    return { detail = "That shelf is full" }
  end
end)

-- The bin is no station, or the guide would lead players to it.
game.on("interact", function(world, event)
  local carried = world:countCargo(event.character)
  if event.entity.kind == "bin" and carried > 0 then world:removeCargo(event.character, { count = carried }) end
end)

return kitchen
