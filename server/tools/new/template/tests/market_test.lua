test("apples picked at the tree sell at the stall", function()
  local room = open()
  local ann = room:join("ann")
  room:step(3)

  room.world:set(ann.character, "transform", { x = -3, z = 0 })
  room:step(0.5)
  expect(room.world:countCargo(ann.character), 3)

  ann:hold("move", { x = 1, y = 0 })
  room:step(2)
  expect(ann.character:get("wallet").coins, 6)
end)
