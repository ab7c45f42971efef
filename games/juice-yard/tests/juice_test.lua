local yard = require("tests.yard")

test("a press on the tree picks its first harvest", function()
  local room, world, ann = yard.play()
  ann:interact("tree")
  room:tick(1)
  expect(world:readCargo(ann.character), {
    { cargo = "lime", data = { golden = true } },
    { cargo = "lime" },
    { cargo = "lime" },
  })
end)

test("a picked tree grows back to six limes and no more", function()
  local room, world, ann = yard.play()
  ann:interact("tree")
  room:tick(1)
  expect(world:countCargo("tree"), 0)
  room:step(25)
  expect(world:countCargo("tree"), 6)
end)

test("a golden lime stays golden in its bottle", function()
  local room, world, ann = yard.play()
  ann:interact("tree")
  room:tick(1)
  yard.visit(room, ann, "press")
  room:step(5)
  expect(world:readCargo("spout"), {
    { cargo = "lime-juice" },
    { cargo = "lime-juice" },
    { cargo = "lime-juice", data = { golden = true } },
  })
end)

test("the press makes a bottle every two seconds", function()
  local room, world = yard.play()
  world:addCargo("press", yard.goods(5, "lime"))
  room:step(3)
  expect({ world:countCargo("press"), world:countCargo("spout") }, { 3, 2 })
end)

test("a full spout leaves the lime in the hopper", function()
  local room, world = yard.play()
  world:addCargo("spout", yard.goods(12, "lime-juice"))
  world:addCargo("press", { cargo = "lime" })
  room:step(5)
  expect({ world:countCargo("press"), world:countCargo("spout") }, { 1, 12 })
end)

test("the counter pays six coins a bottle and leaves limes alone", function()
  local room, world, ann = yard.play()
  world:addCargo(ann.character, yard.goods(3, "lime-juice"))
  world:addCargo(ann.character, { cargo = "lime" })
  yard.visit(room, ann, "counter")
  room:step(1)
  expect({ yard.coins(ann), world:find("counter"):get("till").coins }, { 18, 18 })
  expect(world:readCargo(ann.character), { { cargo = "lime" } })
  expect(world:countCargo("counter"), 0)
end)

test("the compost takes her limes and leaves her bottles", function()
  local room, world, ann = yard.play()
  world:addCargo(ann.character, { { cargo = "lime" }, { cargo = "lime-juice" }, { cargo = "lime" } })
  yard.visit(room, ann, "compost")
  ann:interact("compost")
  room:tick(1)
  expect(world:readCargo(ann.character), { { cargo = "lime-juice" } })
end)

test("a crash keeps the till and puts carried goods in the crate once", function()
  local room, world, ann = yard.play()
  world:addCargo(ann.character, yard.goods(2, "lime-juice"))
  world:addCargo(ann.character, yard.goods(3, "lime"))
  yard.visit(room, ann, "counter")
  room:step(1)
  room:checkpoint()
  room:crash()
  local _, restored, annAgain = yard.play()
  expect({ restored:find("counter"):get("till").coins, yard.coins(annAgain) }, { 12, 12 })
  expect(restored:readRecovery(), yard.goods(3, "lime"))
end)
