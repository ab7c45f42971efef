local k = require("tests.kit")

local function hunt()
  local mia, world, room, player = k.start({ k.thing("whale", 0), k.thing("speck", 40) })
  k.stand(world, mia, 8)
  return mia, world, room, player
end

local function refusals(room) return k.refusals(room, "cast.refused") end

test("a cast holds its cost from its start, and spends it when its time is up", function()
  local mia, world, room, player = hunt()
  local told = { { caster = mia, ability = "harpoon", target = world:find("whale") } }
  player:cast("harpoon", "whale")
  room:tick(30)
  expect({ room:events("cast.started"), room:events("cast.released") }, { told, {} })
  expect(
    { mia:get("luck"), mia:get("reservations") },
    { { current = 12, maximum = 20, reserved = 8 }, { ["ability:cast"] = { luck = 8 } } }
  )
  room:tick(1)
  expect({ room:events("cast.released"), mia:get("luck") }, { told, { current = 12, maximum = 20, reserved = 0 } })
end)

test("a cast with no wind-up is released in the tick of its press", function()
  local mia, _, room, player = hunt()
  player:cast("shout")
  room:tick(1)
  expect({ #room:events("cast.started"), #room:events("cast.released"), k.level(mia, "luck") }, { 1, 1, 15 })
end)

test("regeneration never refills what the release will spend", function()
  local mia, _, room, player = hunt()
  player:cast("gulp")
  room:step(1.9)
  expect(mia:get("breath"), { current = 30, maximum = 60, reserved = 30 })
end)

test("a release pauses regeneration", function()
  local mia, _, room, player = hunt()
  player:cast("mend")
  room:step(1.9)
  expect(mia:get("grit"), { current = 30, maximum = 50, reserved = 0 })
end)

test("refusals come in their order", function()
  local mia, world, room, player = hunt()
  local function try(ability, target)
    player:cast(ability, target)
    room:tick(1)
    return refusals(room)
  end
  expect({ try("fly"), try("dive") }, { "unknown-ability", "unknown-ability" })
  try("harpoon", "whale")
  room:tick(30)
  world:changeResource(mia, { resource = "luck", amount = -20 })
  try("gulp")
  expect(try("harpoon"), "busy")
  world:cancelCast(mia)
  expect(try("harpoon"), "cooldown")
  room:step(1)
  expect(
    { try("harpoon"), try("harpoon", "speck"), try("harpoon", "whale") },
    { "no-target", "out-of-range", "no-resource" }
  )
  world:dealDamage(mia, { amount = 100 })
  expect({ try("dive"), try("harpoon") }, { "unknown-ability", "dead" })
end)

test("no-resource names the first that is short, and holds none of the rest", function()
  local mia, world, room, player = hunt()
  world:changeResource(mia, { resource = "luck", amount = -20 })
  player:cast("frenzy")
  room:tick(1)
  expect(
    room:events("cast.refused"),
    { { caster = mia, ability = "frenzy", reason = "no-resource", resource = "fury" } }
  )
  expect(room:events("cast.started"), {})
end)

test("a cooldown runs from the release, for that ability alone", function()
  local _, _, room, player = hunt()
  player:cast("harpoon", "whale")
  room:tick(31)
  player:cast("gulp")
  room:tick(1)
  player:cancelCast()
  room:tick(57)
  player:cast("harpoon", "whale")
  room:tick(1)
  expect(refusals(room), "cooldown")
  player:cast("harpoon", "whale")
  room:tick(1)
  expect({ refusals(room), #room:events("cast.started") }, { "", 3 })
end)

test("a cancel gives the cost back, and starts no cooldown", function()
  local mia, _, room, player = hunt()
  for _ = 1, 2 do
    player:cast("harpoon", "whale")
    room:tick(10)
    player:cancelCast()
    room:tick(1)
  end
  player:cancelCast()
  room:step(1)
  expect(
    { k.level(mia, "luck"), #room:events("cast.cancelled"), refusals(room), room:events("cast.released") },
    { 20, 2, "", {} }
  )
end)

test("a cast fizzles at its release if the target is gone, and not if it only swam off", function()
  local mia, world, room, player = hunt()
  world:spawn(k.thing("seal", 7))
  player:cast("harpoon", "seal")
  room:tick(1)
  world:destroy("seal")
  room:tick(29)
  expect(room:events("cast.fizzled"), {})
  room:tick(1)
  expect({ #room:events("cast.fizzled"), k.level(mia, "luck") }, { 1, 20 })
  player:cast("harpoon", "whale")
  room:tick(1)
  k.stand(world, "whale", -99)
  room:step(1)
  expect(#room:events("cast.released"), 1)
end)

test("a target that is gone, or in another match, is no target", function()
  local mia, world, room, player = hunt()
  local seal = world:spawn(k.thing("seal", 7))
  world:destroy(seal)
  world:set(mia, "match", { name = "port" })
  world:set("whale", "match", { name = "starboard" })
  for _, target in ipairs({ seal, "whale" }) do
    player:cast("harpoon", target)
    room:tick(1)
  end
  expect(refusals(room), "no-target no-target")
end)

test("moving cancels only an ability that says so", function()
  local _, _, room, player = hunt()
  player:cast("mend")
  room:tick(5)
  player:hold("move", { x = 0, y = 1 })
  room:tick(1)
  expect(#room:events("cast.cancelled"), 1)
  player:cast("gulp")
  room:step(2.1)
  expect(k.join(room:events("cast.released"), "ability"), "gulp")
end)

test("death and a disconnect cancel a cast", function()
  local mia, world, room, player = hunt()
  player:cast("harpoon", "whale")
  room:tick(1)
  player:disconnect()
  expect({ #room:events("cast.cancelled"), k.level(mia, "luck") }, { 1, 20 })
  player:reconnect()
  player:cast("harpoon", "whale")
  room:tick(1)
  world:dealDamage(mia, { amount = 100 })
  room:step(1)
  expect({ #room:events("cast.cancelled"), room:events("cast.released"), mia:get("luck").reserved }, { 1, {}, 0 })
end)

test("a game's own hold and a cast's never settle each other, and cannot share an amount", function()
  local mia, world, room, player = hunt()
  world:reserveCost(mia, "haul", { luck = 10 })
  player:cast("harpoon", "whale")
  room:step(1)
  expect(mia:get("luck"), { current = 2, maximum = 20, reserved = 10 })
  player:cast("shout")
  room:tick(1)
  expect(refusals(room), "no-resource")
end)

test("a script casts for any entity that can pay", function()
  local _, world, room = k.start({ k.thing("siren", 0, { resources = { "luck" } }), k.thing("gull", 0) })
  world:cast("siren", "harpoon", "gull")
  world:cast("gull", "shout")
  room:step(1)
  expect(
    { #room:events("cast.released"), k.level(world:find("siren"), "luck"), refusals(room) },
    { 1, 12, "no-resource" }
  )
end)

test("a script reads the wind-up, the cooldowns and a refusal's reason", function()
  local mia, world, room = hunt()
  local start = world.tick
  expect({ world:cast(mia, "harpoon", "whale") }, { true })
  expect({ world:cast(mia, "shout") }, { false, "busy" })
  expect(mia:get("casting").endTick, start + 30)
  room:tick(30)
  expect({ mia:has("casting"), mia:get("cooldowns") }, { false, { harpoon = start + 90 } })
end)
