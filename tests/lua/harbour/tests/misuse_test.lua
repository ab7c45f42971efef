-- Every verb, with arguments that are nearly right or plain wrong, from tests and from inside hooks.
-- A verb may throw. It may not stop the process, unbalance the ledger, or leave a save that will not open.
local k = require("tests.kit")
local misuse = require("tests.misuse")

local RULES = [[
  local misuse = require("tests.misuse")
  local function meddle(world)
    if math.random(3) == 1 then pcall(misuse.call, world) end
  end
  for _, hook in ipairs({ "spawn.entity", "engine.spawn", "spawn.respawn" }) do game.hook(hook, meddle) end
  for _, topic in ipairs({ "entity.died", "spawn.despawned", "player.left", "player.joined", "zone.left" }) do
    game.on(topic, meddle)
  end
  game.checkCargoTransfer(meddle)
  game.onCargoTransfer(meddle)
  game.factory("keg", meddle)
  game.timer("tide", meddle)
  game.system{ name = "meddle", run = meddle }
]]

local function options(seed)
  local anyone = { players = true, tags = { "respawn" } }
  return k.with({
    k.giver("net", 0, { targets = anyone }),
    k.taker("stall", 1, { targets = anyone, intervalSeconds = 0 }),
    k.thing("crab", 2, { walker = {}, health = {}, carrier = {}, resources = { "luck" } }, { "respawn" }),
    k.thing("rock", 4, { obstacle = { radius = 1 }, wallet = {} }, { "respawn" }),
  }, {
    seed = seed,
    mode = seed % 2 == 0 and "deployed" or "development",
    rules = RULES,
    game = {
      start = "quay",
      spawning = { respawnSeconds = 0.05, maxEntities = 20 },
      character = { at = { 1, 0, 0 }, respawnSeconds = 0.05 },
      zones = { { id = "pool", center = { 0, 0, 0 }, radius = 2 } },
      scenes = { quay = { spawns = { k.store("keg", 0) } }, reef = { character = { resources = { "squidInk" } } } },
    },
  })
end

for seed = 1, 8 do
  test("no misuse of a verb harms the room or its save, with seed " .. seed, function()
    math.randomseed(seed)
    local accepted = 0
    for _ = 1, 4 do
      local room = open(options(seed))
      local players = { room:join("mia"), room:join("noa") }
      players[1]:hold("move", { x = 0.3, y = 0.1 })
      for step = 1, 400 do
        local before = room:hash()
        if pcall(misuse.call, room.world) then
          accepted = accepted + 1
        else
          expect(room:hash(), before)
        end
        if step % 4 == 0 then room:tick(1) end
        if step % 90 == 0 then
          players[2]:leave()
          players[2]:reconnect()
        end
        room:audit()
      end
      room:close()
      room:errors()
      room:warnings()
    end
    assert(accepted > 300, "too few calls got past the checks to show anything")
  end)
end
