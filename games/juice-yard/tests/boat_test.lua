local yard = require("tests.yard")

local function order(world) return world:find("boat"):get("order") end

local function atSea(world) return world:find("boat"):has("voyage") end

local function bring(bottles)
  local room, world, ann = yard.play()
  world:addCargo(ann.character, bottles)
  yard.visit(room, ann, "boat")
  room:step(1)
  return room, world, ann
end

test("the boat takes four of twelve and says why it stops", function()
  local room, world, ann = bring(yard.goods(12, "lime-juice"))
  expect({ world:countCargo("boat"), world:countCargo(ann.character), order(world).lacks }, { 4, 8, 0 })
  expect(room:events("cargo.refused")[1].detail, "The order is full")
end)

test("one move of a whole crate also loads four", function()
  local _, world, ann = yard.play()
  world:addCargo(ann.character, yard.goods(12, "lime-juice"))
  expect(world:moveCargo({ from = ann.character, to = "boat" }).count, 4)
end)

test("the boat pays more than the counter, and most for gold", function()
  local _, _, ann = bring({ { cargo = "lime-juice" }, { cargo = "lime-juice", data = { golden = true } } })
  expect(yard.coins(ann), 9 + 20)
end)

test("a filled boat sails, and returns empty with a new order", function()
  local room, world = bring(yard.goods(4, "lime-juice"))
  room:step(2)
  expect({ atSea(world), world:find("boat"):get("cargoStation").enabled }, { true, false })
  room:step(14)
  local fresh = order(world)
  expect({ atSea(world), fresh.lacks, world:countCargo("boat") }, { false, fresh.wants, 0 })
  expect(fresh.wants >= 4 and fresh.wants <= 12, true)
end)

test("a part-filled order survives a restart", function()
  bring(yard.goods(3, "lime-juice")):close()
  local world = open().world
  expect({ order(world).lacks, world:countCargo("boat") }, { 1, 3 })
end)

test("a boat at sea still comes back after a restart", function()
  local room = bring(yard.goods(4, "lime-juice"))
  room:step(2)
  room:close()
  local reopened = open()
  expect(atSea(reopened.world), true)
  reopened:step(14)
  expect(atSea(reopened.world), false)
end)
