-- An empty room that the tests furnish, by calling the world's verbs from the page.

game.command("call", function(world, _, payload)
  world[payload.verb](world, table.unpack(payload.arguments))
  return true
end)

game.on("player.joined", function(world) world:notify("welcome") end)

game.system({
  name = "gestures",
  run = function(world)
    for character in world:each("gestures") do
      local input = world:input(character)
      world:set(character, "gestures", {
        waves = character:get("gestures").waves + (input.wave and 1 or 0),
        crouching = input.crouch == true,
      })
    end
  end,
})
