-- Workers are hired at the desk. These rules only tell them where to walk: the stations load and
-- unload their trays as they do a player's.

local kitchen = require("diner.kitchen")

local DESK_REACH = 4 -- More than the prompt's, since her page runs ahead of the room.

-- A friend may have hired first, so her page names the worker and the wage that it showed.
game.command("hire", function(world, character, offer)
  local desk = world:find("office")
  local office, here, there = desk:get("office"), character:get("transform"), desk:get("transform")
  local worker = office.hired + 1
  if (here.x - there.x) ^ 2 + (here.z - there.z) ^ 2 > DESK_REACH ^ 2 then world:refuse("Come to the desk") end
  if offer.worker ~= worker or offer.price ~= office.wages[worker] then world:refuse("That offer has changed") end
  if not world:spendCoins(character, offer.price) then world:refuse(("You need %d coins"):format(offer.price)) end
  world:spawn({ kind = "worker", archetype = "worker", at = { entity = "office", offset = { 1.2, 0, 0 } } })
  world:set(desk, "office", { hired = worker })
  if worker == #office.wages then world:remove(desk, "interact") end
  world:notify("diner.hired", { workers = worker })
end)

--- The cooker whose food the counter is shortest of and, of two such, the fuller.
---@param world World
---@return Entity
local function mostNeededCooker(world)
  local cookers = kitchen.openCookers(world)
  table.sort(cookers, function(a, b)
    local stockA, stockB = kitchen.stock(world, a:get("cooker").makes), kitchen.stock(world, b:get("cooker").makes)
    if stockA ~= stockB then return stockA < stockB end
    return world:countCargo(a) > world:countCargo(b)
  end)
  return cookers[1]
end

--- Where a worker goes next, or nil while she is still busy with her goal.
---@param world World
---@param worker Entity
---@return Entity?
local function nextGoal(world, worker)
  local goal = world:find(worker:get("worker").goal)
  local carried = world:countCargo(worker)
  if not goal or not goal:has("cooker") then return carried == 0 and mostNeededCooker(world) or nil end
  local loaded = not world:hasCargoRoom(worker, 1) or (carried > 0 and world:countCargo(goal) == 0)
  return loaded and world:find("counter") or nil
end

game.system({
  name = "diner.work",
  everySeconds = 0.5,
  run = function(world)
    local lane = -0.6 -- Each keeps to her own side of a station, so that they do not stand in one another.
    for worker in world:each("worker") do
      local goal = nextGoal(world, worker)
      if goal then
        local place = goal:get("transform")
        local offset = goal:has("cooker") and { x = lane, z = 1.1 } or { x = -1.2, z = lane }
        world:set(worker, "worker", { goal = goal.id })
        world:walkTo(worker, { place.x + offset.x, 0, place.z + offset.z })
      end
      lane = lane + 0.6
    end
  end,
})
