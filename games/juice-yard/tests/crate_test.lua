local yard = require("tests.yard")

local GOLDEN = { cargo = "lime", data = { golden = true } }
local SHORT_KEEP = { game = { traits = { lostAndFound = { fields = { keepSeconds = 5 } } } } }

--- Returns what she carries after a second at the crate.
local function fetch(room, player)
  yard.visit(room, player, "crate")
  room:step(1)
  yard.visit(room, player, "tree")
  return room.world:readCargo(player.character)
end

local function leaveWith(room, id, goods)
  local player = room:join(id)
  room.world:addCargo(player.character, goods)
  player:leave()
end

test("a player who is back in time still has her stack", function()
  local room, world, ann = yard.play()
  world:addCargo(ann.character, yard.goods(4, "lime"))
  ann:disconnect()
  room:step(20)
  ann:reconnect()
  expect(world:countCargo(ann.character), 4)
end)

test("each player gets her own goods back, and nobody else does", function()
  local room = open()
  leaveWith(room, "ann", { GOLDEN, { cargo = "lime" } })
  leaveWith(room, "bob", { { cargo = "lime-juice" }, { cargo = "lime" } })
  expect(fetch(room, room:join("cat")), {})
  expect(room:events("cargo.refused")[1].detail, "These are kept for another player")
  expect(fetch(room, room:join("bob")), { { cargo = "lime" }, { cargo = "lime-juice" } })
  expect(fetch(room, room:join("ann")), { GOLDEN, { cargo = "lime" } })
end)

test("someone who stands in the crate as a hold ends gets nothing", function()
  local room, world, ann = yard.play({ game = { carrying = { holdSeconds = 1 } } })
  local bob = room:join("bob")
  yard.visit(room, bob, "crate")
  world:addCargo(ann.character, yard.goods(4, "lime"))
  ann:disconnect()
  room:step(2)
  expect({ world:countCargo(bob.character), world:countCargo(world) }, { 0, 4 })
end)

test("after a while they are anyone's, but she is handed her own first", function()
  local room = open(SHORT_KEEP)
  leaveWith(room, "ann", { { cargo = "lime-juice" } })
  room:step(6)
  leaveWith(room, "bob", { GOLDEN })
  expect(fetch(room, room:join("bob")), { GOLDEN, { cargo = "lime-juice" } })
  room:step(6)
  local crate = room.world:find("crate")
  expect(crate:get("lostAndFound"), { keepSeconds = 5, listed = 0, kept = {}, free = {} })
  local registered = {}
  for _, player in pairs(crate:get("register").players) do registered[#registered + 1] = player end
  expect(registered, { "bob" })
end)

test("what two carried at a crash is kept for each", function()
  local room, world, ann = yard.play()
  world:addCargo(ann.character, { GOLDEN })
  world:addCargo(room:join("bob").character, { { cargo = "lime-juice" } })
  room:checkpoint()
  room:crash()
  room = open()
  expect(fetch(room, room:join("bob")), { { cargo = "lime-juice" } })
  expect(fetch(room, room:join("ann")), { GOLDEN })
end)

test("the goods of a save from before the list are anyone's", function()
  local room = open({ rules = "" })
  leaveWith(room, "ann", { GOLDEN })
  room.world:addCargo(room:join("bob").character, { { cargo = "lime-juice" } })
  room:checkpoint()
  room:crash()
  room = open()
  expect(fetch(room, room:join("cat")), { GOLDEN, { cargo = "lime-juice" } })
end)
