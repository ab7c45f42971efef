game.predictedSystem({
  name = "range.act",
  before = { "characters.move" },
  run = function(world, character)
    local input = world:input(character)
    if input.jump and character:has("grounded") then world:push(character, { 0, 8, 0 }) end
    if input.dash then
      world:moveBody(character, { input.move.x / 2, 0, -input.move.y / 2 })
      world:push(character, { 9 * input.move.x, 0, -9 * input.move.y })
    end
    local aimed = input.aim.x ~= 0 or input.aim.y ~= 0
    local direction = aimed and { input.aim.x, 0, -input.aim.y } or { -1, 0, 0 }
    if input.throw then world:launch("bolt", { by = character, direction = direction }) end
  end,
})
