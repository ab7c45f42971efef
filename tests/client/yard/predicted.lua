local holds = require("holds")

game.predictedSystem({
  name = "tire",
  run = function(world, character)
    local velocity = character:get("velocity")
    if velocity.x ~= 0 or velocity.z ~= 0 then
      world:changeResource(character, { resource = "stamina", amount = -25 * world.deltaSeconds })
    end
  end,
})

game.predictedSystem({ name = "strike", run = holds.strike })
game.predictedSystem({ name = "guard", run = holds.guard })
