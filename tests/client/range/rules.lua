local function shoot(world, character, aim)
  local at = character:get("transform")
  local to = { at.x + 50 * aim.x, at.y + 1, at.z - 50 * aim.y }
  local hit = world:raycast(character, to, { seenBy = character })
  world:notify("shot", { hit = hit ~= nil and hit.entity:has("player") })
end

game.system({
  name = "range.shoot",
  run = function(world)
    for character in world:each("player") do
      local input = world:input(character)
      if input.shoot then shoot(world, character, input.aim) end
    end
  end,
})

game.command("shoot", shoot)
game.command("place", function(world, character, at) world:set(character, "transform", at) end)
game.command("read", function(_, character) return character:get("transform") end)
