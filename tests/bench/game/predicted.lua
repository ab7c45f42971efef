local DRAIN_PER_SECOND = 25

game.predictedSystem({
  name = "bench.tire",
  before = { "resources.regenerate" },
  run = function(world, character)
    local velocity = character:get("velocity")
    if velocity.x ~= 0 or velocity.z ~= 0 then
      world:changeResource(character, { resource = "stamina", amount = -DRAIN_PER_SECOND * world.deltaSeconds })
    end
  end,
})
