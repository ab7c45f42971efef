-- Once a second the three sources are refilled and the three sinks are emptied.

local STOCK = 64

---@param world World
local function restock(world)
  for number = 1, 3 do
    local source, sink = "source-" .. number, "sink-" .. number
    local goods = {}
    for index = 1, STOCK - world:countCargo(source) do
      goods[index] = { cargo = "box" }
    end
    if #goods > 0 then
      world:addCargo(source, goods)
    end
    local taken = world:countCargo(sink)
    if taken > 0 then
      world:removeCargo(sink, { count = taken })
    end
  end
end

game.on("room.opened", restock)
game.system({ name = "bench.restock", everySeconds = 1, run = restock })
