local diner = require("tests.diner")

test("five customers queue at the counter in the order they came", function()
  local room, world = diner.play()
  room:step(22)
  local customers = diner.all(world, "customer")
  expect(#customers, 5)
  for slot, customer in ipairs(customers) do
    expect(customer:get("customer").state, "waiting")
    expect(math.abs(customer:get("transform").x - (2.7 + 1.1 * slot)) < 0.2, true)
  end
end)

test("the first customer takes her order, pays and leaves, and the next steps up", function()
  local room, world = diner.play()
  room:step(10)
  local first, second = table.unpack(diner.all(world, "customer"))
  local count = first:get("customer").count
  world:addCargo("counter", diner.food(count, "burger"))
  room:step(0.5)
  expect({ world:countCargo(first), diner.coins(world:find("till")) }, { count, 5 * count })
  room:step(5)
  expect({ first.alive, second:get("customer").slot, #world:readRecovery() }, { false, 1, 0 })
end)

test("a customer who waits too long leaves without paying", function()
  local room, world = diner.play()
  room:step(4)
  local first = diner.all(world, "customer")[1]
  room:step(40)
  expect({ first.alive, diner.coins(world:find("till")) }, { false, 0 })
end)

test("a customer on her way in still reaches the counter after a restart", function()
  local room = diner.play()
  room:step(3.5)
  room:close()
  local reopened = open()
  reopened:step(5)
  expect(diner.all(reopened.world, "customer")[1]:get("customer").state, "waiting")
end)
