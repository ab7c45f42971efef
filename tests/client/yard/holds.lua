local WIND_UP_TICKS = 24

local holds = {}

-- A press holds focus back, and the end of the wind-up spends it.
function holds.strike(world, character)
  local strike = character:get("strike")
  if strike.releaseTick == 0 then
    if world:input(character).strike and not world:checkCost(character, { focus = 15 }) then
      world:reserveCost(character, "strike", { focus = 15 })
      world:set(character, "strike", { releaseTick = world.tick + WIND_UP_TICKS })
    end
  elseif world.tick >= strike.releaseTick then
    world:commitCost(character, "strike")
    world:set(character, "strike", { releaseTick = 0, landed = strike.landed + 1 })
  end
end

-- A guard holds focus back while it is up, and gives it back.
function holds.guard(world, character)
  local held = (character:get("reservations") or {}).guard
  if not world:input(character).guard then
    world:refundCost(character, "guard")
  elseif not held then
    world:reserveCost(character, "guard", { focus = 10 })
  end
end

return holds
