-- A closed economy that never runs dry. 500 numbered figs start on the tree. The shop pays 3 of its
-- million coins for each, and hangs it back on the tree.

game.on("room.opened", function(world, event)
  if event.restored then
    return
  end
  for number = 1, 500 do
    world:addCargo("tree", { cargo = "fig", data = { number = number } })
  end
end)

game.on("cargo.moved", function(world, event)
  local shop = world:find("shop")
  if event.to == shop and world:spendCoins(shop, 3) then
    world:addCoins(event.from, 3)
    world:set(shop, "books", { sold = shop:get("books").sold + 1 })
    world:moveCargo({ from = shop, to = "tree" })
  end
end)

game.command("stand", function(world, character, payload)
  world:set(character, "transform", { x = payload.x, z = 0 })
  return { coins = character:get("wallet").coins, carried = world:countCargo(character) }
end)

game.command("count", function(world)
  local shop, seen = world:find("shop"), {}
  local totals = { figs = 0, numbers = 0, earned = 0, till = shop:get("wallet").coins }
  local holders = { world, "tree", shop }
  for character in world:each("player") do
    holders[#holders + 1] = character
    totals.earned = totals.earned + character:get("wallet").coins
  end
  for _, holder in ipairs(holders) do
    for _, good in ipairs(world:readCargo(holder)) do
      totals.figs = totals.figs + 1
      totals.numbers = totals.numbers + (seen[good.data.number] and 0 or 1)
      seen[good.data.number] = true
    end
  end
  totals.sold = shop:get("books").sold
  totals.recovery = world:countCargo(world)
  return totals
end)
