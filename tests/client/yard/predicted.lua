local holds = require("holds")

local WALK_COST_PER_SECOND = 25

local function pay_for_walking(world, character)
  local motion = character:get("velocity")
  if motion.x == 0 and motion.z == 0 then return end
  world:changeResource(character, { resource = "stamina", amount = -WALK_COST_PER_SECOND * world.deltaSeconds })
end

game.predictedSystem({ name = "tire", run = pay_for_walking })
game.predictedSystem({ name = "strike", run = holds.strike })
game.predictedSystem({ name = "guard", run = holds.guard })
