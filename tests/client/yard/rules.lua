game.on("room.opened", function(world, event)
  for _ = 1, event.restored and 0 or 40 do
    world:addCargo("tree", { cargo = "plum" })
  end
end)

game.command("place", function(world, character, at)
  world:set(character, "transform", at)
end)

game.command("tax", function(world, character)
  world:changeResource(character, { resource = "focus", amount = -20 })
  world:changeResource(character, { resource = "stamina", amount = -20 })
end)

game.command("hurt", function(world, character)
  world:dealDamage(character, { amount = 50 })
end)

game.command("robe", function(world, character)
  world:addStatModifier(character, "maxFocus", { source = "robe", flat = 20 })
end)

game.command("haste", function(world, character)
  world:addStatModifier(character, "moveSpeed", { source = "haste", percent = 0.5, seconds = 2 })
  world:addStatModifier(character, "focusRegen", { source = "haste", flat = 3, seconds = 2 })
end)

game.command("wall", function(world, _, at)
  return world:spawn({ kind = "wall", at = { at.x, 0, at.z }, components = { obstacle = { size = { 4, 1 } } } })
end)

game.command("read", function(world, character)
  local read = { tick = world.tick }
  for _, trait in ipairs({ "transform", "stamina", "focus", "strike", "reservations" }) do
    read[trait] = character:get(trait)
  end
  return read
end)

game.command("echo", function(_, _, payload)
  return payload.text
end)

game.command("count", function(world, character)
  world:addCoins(character, 1)
  return character:get("wallet").coins
end)

-- Puts the text in each place that only she may see.
game.command("hide", function(world, character, payload)
  local scope = { players = { character:get("player").id } }
  local note = world:spawn({ kind = payload.text, at = { 0, 0, 0 }, components = { scope = scope, sign = payload } })
  world:set(character, "diary", payload)
  world:emit("hidden", { note = note, text = payload.text })
  world:notify("whisper", payload, character)
  return note
end)
