-- The sprint and the strike. The room and each player's page both run these, so her own key shows
-- on the next frame. What a strike does to a wolf is the room's alone: see arena/combat.lua.

local SPRINT_SPEED = 0.6
local SPRINT_STAMINA_PER_SECOND = 30
local BREATH_BACK_AT = 25
local STRIKE_COST = { stamina = 15 }
local STRIKE_WIND_UP_TICKS = 12
local STRIKE_RECOVERY_TICKS = 12

game.predictedSystem({
  name = "arena.sprint",
  before = { "characters.move" },
  run = function(world, character)
    local input, sprint = world:input(character), character:get("sprint")
    local stamina = character:get("stamina").current
    -- Once she runs dry she must rest, or a held key would stutter between two speeds.
    local winded = stamina <= 0 or (sprint.winded and stamina < BREATH_BACK_AT)
    local moving = (input.move.x ~= 0 or input.move.y ~= 0) and not character:has("dead")
    local on = input.sprint == true and moving and not winded
    if on then
      local spent = SPRINT_STAMINA_PER_SECOND * world.deltaSeconds
      world:changeResource(character, { resource = "stamina", amount = -spent })
    end
    if on and not sprint.on then
      world:addStatModifier(character, "moveSpeed", { source = "sprint", more = SPRINT_SPEED, saved = false })
    elseif sprint.on and not on then
      world:removeStatModifiers(character, "sprint")
    end
    if on ~= sprint.on or winded ~= sprint.winded then world:set(character, "sprint", { on = on, winded = winded }) end
  end,
})

game.predictedSystem({
  name = "arena.strike",
  before = { "resources.regenerate" },
  run = function(world, character)
    local strike = character:get("strike")
    if character:has("dead") then
      world:refundCost(character, "strike")
      world:set(character, "strike", { windingUp = false, landsTick = 0 })
    elseif strike.windingUp then
      if world.tick < strike.landsTick then return end
      world:commitCost(character, "strike")
      world:set(character, "strike", { windingUp = false })
    elseif world:input(character).strike then
      local recovering = strike.landsTick > 0 and world.tick < strike.landsTick + STRIKE_RECOVERY_TICKS
      if recovering or world:checkCost(character, STRIKE_COST) then return end
      world:reserveCost(character, "strike", STRIKE_COST)
      world:set(character, "strike", { windingUp = true, landsTick = world.tick + STRIKE_WIND_UP_TICKS })
    end
  end,
})
