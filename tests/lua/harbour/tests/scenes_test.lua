local k = require("tests.kit")

local function voyage()
  return k.start({ k.thing("flag", 0) }, {
    game = {
      start = "quay",
      spawning = { respawnSeconds = 1 },
      scenes = {
        quay = {
          spawns = { k.thing("red", 0, nil, { "respawn" }), k.thing("crane", 0, { tally = { goal = 5 }, chalk = {} }) },
        },
        reef = { spawns = { k.thing("coral", 0) }, character = { at = { -7, 0, 7 }, resources = { "squidInk" } } },
      },
    },
  })
end

test("a scene's entities come and go with the spawn events, and the project's and play's stay", function()
  local _, world, room = voyage()
  world:spawn(k.thing("cork", 0))
  room:tick(1)
  room:events("spawn.spawned")
  world:enterScene("reef")
  room:step(2)
  expect(
    { world.scene, world:countSpawned(), world:find("flag").alive, world:find("cork").alive },
    { "reef", 3, true, true }
  )
  expect(
    { k.join(room:events("spawn.despawned"), "id"), k.join(room:events("spawn.spawned"), "kind") },
    { "red crane", "coral" }
  )
end)

test("characters cross to the new scene's spawn point with their stacks, and gain its resources", function()
  local mia, world, room = voyage()
  world:addCargo(mia, k.load("cod"))
  world:enterScene("reef")
  room:tick(1)
  expect({ k.spot(mia), k.held(world, mia), k.level(mia, "squidInk") }, { { -7, 0, 7 }, "cod", 9 })
  expect(k.spot(room:join("noa").character), { -7, 0, 7 })
end)

test("a scene's entities never respawn, and one that was destroyed is there on the next visit", function()
  local _, world, room = voyage()
  world:destroy("red")
  room:step(2)
  expect(world:find("red"), nil)
  world:enterScene("reef")
  room:tick(1)
  world:enterScene("quay")
  room:tick(1)
  expect(world:find("red").alive, true)
end)

test("a respawn that is pending in a scene does not follow her to the next", function()
  local _, world, room = voyage()
  world:respawn("crane")
  world:enterScene("reef")
  room:step(2)
  expect({ world:find("crane"), world:countSpawned() }, { nil, 2 })
end)

test("a scene's entities get their saved state back on the next visit", function()
  local _, world, room = voyage()
  world:set("crane", "tally", { count = 3 })
  world:set("crane", "chalk", { mark = "x" })
  for _, scene in ipairs({ "reef", "quay", "reef", "quay" }) do
    world:enterScene(scene)
    room:tick(1)
  end
  expect(
    { world:find("crane"):get("tally"), world:find("crane"):get("chalk") },
    { { count = 3, goal = 5, label = "" }, { mark = "" } }
  )
end)

test("a factory's goods are not made again on each visit", function()
  local room = open({
    game = { start = "quay", scenes = { quay = { spawns = { k.giver("net", 0) } }, reef = {} } },
    rules = [[game.factory("net", function(world, entity) world:addCargo(entity, { cargo = "cod" }) end)]],
  })
  for _, scene in ipairs({ "reef", "quay", "reef", "quay" }) do
    room.world:enterScene(scene)
    room:tick(1)
  end
  expect({ room.world:countCargo("net"), room.world:countCargo(room.world) }, { 1, 0 })
end)

test("a change of scene can be undone, and an unknown scene is named", function()
  local _, world, room = voyage()
  local before = room:hash()
  world:transact(function()
    world:enterScene("reef")
    error("becalmed")
  end)
  expect({ world.scene, room:hash() }, { "quay", before })
  k.fails(function() world:enterScene("ref") end, '"ref"', '"reef"')
  k.fails(function() open({ id = "bad", game = { start = "nowhere" } }) end, '"nowhere"')
end)

test("an endless loop pays for what its verbs change, and so ends in few turns", function()
  local piles = {}
  for index = 1, 200 do
    piles[index] = k.thing("pile" .. index, index)
  end
  local room = open({
    game = { start = "quay", scenes = { quay = { spawns = piles }, reef = {} } },
    rules = [[
      game.on("ferry", function(world)
        for _ = 1, 1000 do
          world:enterScene("reef")
          world:enterScene("quay")
        end
      end)
    ]],
  })
  room.world:emit("ferry")
  room:tick(1)
  k.logged(room, "budget")
  expect({ room.world.scene, room.world:countSpawned() }, { "quay", 200 })
end)
