-- Runs on the room and on each page, so that the stamina bar never waits for the network.

local DRAIN_PER_SECOND = 25
local STILL_SPEED = 0.1
local WINDED = { source = "winded", more = -0.2, replace = true, saved = false }

game.predictedSystem({
  name = "yard.tire",
  before = { "resources.regenerate" },
  run = function(world, character)
    local velocity = character:get("velocity")
    if velocity.x * velocity.x + velocity.z * velocity.z >= STILL_SPEED * STILL_SPEED then
      world:changeResource(character, { resource = "stamina", amount = -DRAIN_PER_SECOND * world.deltaSeconds })
    end
    if character:get("stamina").current > 0 then
      world:removeStatModifiers(character, WINDED.source)
    else
      world:addStatModifier(character, "moveSpeed", WINDED)
    end
  end,
})
