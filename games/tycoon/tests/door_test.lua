local diner = require("tests.diner")

local DAY = 24 * 60 * 60
local ANNS = { id = "diner-ann", owner = "ann" }
local UNINVITED = "not-admitted: Ask the diner's owner for an invitation."

local function refusal(room, id) return select(2, pcall(room.join, room, id)) end

test("a diner takes a friend only by its owner's invitation, which lasts a day", function()
  local room, _, ann = diner.play(nil, ANNS)
  expect(refusal(room, "bob"), UNINVITED)
  ann:send("invite")
  expect({ room:join("bob"):send("invite") }, { nil, "Only the owner can invite" })
  room:close()
  room = open({ id = ANNS.id, secondsAway = DAY - 60 })
  room:join("bob")
  room:close()
  expect(refusal(open({ id = ANNS.id, secondsAway = 120 }), "bob"), UNINVITED)
end)

test("visitors cannot take the owner's seat", function()
  local room, _, ann = diner.play(nil, ANNS)
  ann:send("invite")
  ann:leave()
  for _, id in ipairs({ "bob", "cat", "dee", "dee" }) do room:join(id) end
  expect(refusal(room, "eve"), "not-admitted: This diner has all the visitors that it can take.")
  expect(room:join("ann").character.alive, true)
end)

test("a locked door sends each visitor to her own diner, with her coins", function()
  local room, world, ann = diner.play(nil, ANNS)
  ann:send("invite")
  local bob = room:join("bob")
  world:addCoins(bob.character, 7)
  expect({ bob:send("lock") }, { nil, "Only the owner can lock the door" })
  ann:send("lock")
  expect({ ann.room == room, bob.room.world.room.owner, diner.coins(bob.character) }, { true, "bob", 7 })
  expect(refusal(room, "bob"), UNINVITED)
end)

test("a player goes between her own diner and the shared one that she played in", function()
  local _, _, ann = diner.play(nil, { id = "public-1" })
  ann:send("travel", { shared = false })
  expect(ann.room.world.room.owner, "ann")
  ann:send("travel", { shared = true })
  expect(ann.room.id, "public-1")
end)

test("a save that names no shared diner leads to main, which is as it was left", function()
  local main, _, ann = diner.play(40, { id = "main" })
  diner.hire(main, ann)
  main:close()
  local cat = open({ id = "diner-cat", owner = "cat" }):join("cat")
  cat:send("travel", { shared = true })
  expect({ cat.room.id, #diner.all(cat.room.world, "worker") }, { "main", 1 })
end)
