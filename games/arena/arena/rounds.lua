-- A round is the world's `round` trait. Its phases:
--   gathering -> starting (all stand in the gate) -> fighting -> won or lost -> gathering

local beasts = require("arena.beasts")

local HEROES_MIN = 2
local COUNTDOWN_SECONDS = 3
local LIVES_PER_HERO = 2
local HOMECOMING_SECONDS = 5 -- Longer than a wolf's respawn, so that none is left over for the next round.

--- Those whose pages are connected, and how many of them stand in the gate.
---@param world World
---@return Entity[] heroes
---@return integer ready
local function muster(world)
  local heroes, ready = {}, 0
  for hero in world:each("hero") do
    if hero:get("player").connected then
      heroes[#heroes + 1] = hero
      if hero:has("ready") then ready = ready + 1 end
    end
  end
  return heroes, ready
end

--- A scene has one spawn point. This stands the heroes side by side on it.
---@param world World
---@param scene SceneName
local function travel(world, scene)
  world:enterScene(scene)
  local heroes = muster(world)
  for index, hero in ipairs(heroes) do
    world:set(hero, "transform", { x = 1.4 * (index - (#heroes + 1) / 2) })
  end
end

---@param world World
---@param phase "won"|"lost"
local function finish(world, phase)
  world:set(world, "round", { phase = phase })
  beasts.clear(world)
  world:after(HOMECOMING_SECONDS, "arena.homecoming", {})
end

game.on("room.opened", function(world)
  if not world:get("round") then world:set(world, "round", {}) end
end)

game.on("player.joined", function(world, event)
  world:set(event.character, "transform", { x = 3 * world:random() - 1.5 })
end)

game.on("zone.entered", function(world, event)
  if event.zone == "gate" and event.entity:has("hero") then world:set(event.entity, "ready", {}) end
end)

game.on("zone.left", function(world, event)
  if event.zone == "gate" and event.entity.alive then world:remove(event.entity, "ready") end
end)

game.system({
  name = "arena.gather",
  everySeconds = 0.1,
  run = function(world)
    local round = world:get("round")
    if round.phase ~= "gathering" and round.phase ~= "starting" then return end
    local heroes, ready = muster(world)
    if ready < math.max(#heroes, HEROES_MIN) then
      world:set(world, "round", { phase = "gathering" })
    elseif round.phase == "gathering" then
      world:set(world, "round", { phase = "starting", startsAt = world.time + COUNTDOWN_SECONDS })
    elseif world.time >= round.startsAt then
      world:set(world, "round", { phase = "fighting", kills = 0, lives = LIVES_PER_HERO * #heroes })
      travel(world, "pit")
      beasts.releaseWolves(world, #heroes + 1)
    end
  end,
})

---@param world World
---@param beast Entity
local function beastDied(world, beast)
  local round, won = world:get("round"), beast.kind == "boss"
  for hero in world:each("hero") do
    world:addCoins(hero, beast:get("beast").bounty)
    if won then world:set(hero, "hero", { wins = hero:get("hero").wins + 1 }) end
  end
  world:set(world, "round", { kills = round.kills + 1 })
  if won then
    finish(world, "won")
  elseif round.kills + 1 == round.killsForBoss then
    beasts.releaseBoss(world)
  end
end

game.on("entity.died", function(world, event)
  local round = world:get("round")
  if round.phase ~= "fighting" then return end
  if event.entity:has("beast") then
    beastDied(world, event.entity)
  elseif event.entity:has("hero") then
    world:set(world, "round", { lives = round.lives - 1 })
    if round.lives == 1 then finish(world, "lost") end
  end
end)

game.timer("arena.homecoming", function(world)
  world:set(world, "round", { phase = "gathering" })
  travel(world, "lobby")
end)
