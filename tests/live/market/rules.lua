-- Trade that never runs dry, in a closed economy. Each room starts with 60 numbered plums and 5,000
-- coins. Plums go from the tree to the shop and back; coins go to sellers, and return as donations,
-- in any room.

game.on("room.opened", function(world, event)
  if event.restored then
    return
  end
  for number = 1, 60 do
    world:addCargo("tree", { cargo = "plum", data = { number = number } })
  end
end)

game.on("cargo.moved", function(world, event)
  if event.to == world:find("shop") and world:spendCoins("shop", 3) then
    world:addCoins(event.from, 3)
  end
end)

game.system({
  name = "restock",
  everySeconds = 0.2,
  run = function(world)
    world:moveCargo({ from = "shop", to = "tree", count = 10 })
    world:moveCargo({ from = world, to = "tree", count = 10 })
  end,
})

game.command("stand", function(world, character, payload)
  world:set(character, "transform", { x = payload.x, z = 0 })
end)

game.command("donate", function(world, character)
  local coins = character:get("wallet").coins // 2
  if coins > 0 and world:spendCoins(character, coins) then
    world:addCoins("shop", coins)
  end
  local count = character:get("receipts").count + 1
  world:set(character, "receipts", { count = count })
  return count
end)
