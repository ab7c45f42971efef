test("a rest at a source fills a stack, and a rest at a sink empties it", function()
  local room = open()
  local world, character = room.world, room:join("ada").character
  for _, stop in ipairs({ { "source-1", 12 }, { "sink-1", 0 } }) do
    local at = world:find(stop[1]):get("transform")
    world:set(character, "transform", { x = at.x, z = at.z })
    room:step(2)
    expect(world:countCargo(character), stop[2])
  end
  expect(#room:events("cargo.moved"), 24)
  room:step(1)
  expect({ world:countCargo("source-1"), world:countCargo("sink-1") }, { 64, 0 })
end)

test("a second of walking costs 25 stamina", function()
  local room = open()
  local player = room:join("ada")
  player:hold("move", { x = 1, y = 0 })
  room:step(1)
  expect(math.floor(player.character:get("stamina").current + 0.5), 75)
end)
