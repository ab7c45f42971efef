-- A game with every kind of room, for the tests of doors, parties and queues.

game.admit(function(_, who)
  if who.claims.role == "coach" or who.name == "Coach" then
    return { spectator = true }
  elseif who.name == "Rogue" then
    return { refuse = "Not today" }
  end
end)

game.command("go", function(world, character, payload)
  local party = { character }
  if payload.all then
    party = {}
    for each in world:each("player") do
      table.insert(party, each)
    end
  end
  world:addCoins(character, 1)
  world:sendToRoom(party, payload.to)
  return "Off you go"
end)

game.command("wait", function(world, character, payload)
  world:enqueue(character, payload.queue, { rating = payload.rating })
end)

game.command("stock", function(world)
  world:addCargo("chest", { cargo = "pearl" })
  world:addCoins("chest", 5)
end)

game.command("hide", function(world)
  world:setListed(false)
end)

game.command("quit", function(world, character)
  world:kick(character, "You asked for it")
end)
