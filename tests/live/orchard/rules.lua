-- 200 numbered pears start on the tree at x = 10, and the shop at x = -10 pays 3 of its 600 coins
-- for each. Nothing is made or used up after that, so a test can count.

game.on("room.opened", function(world, event)
  if event.restored then
    return
  end
  for number = 1, 200 do
    world:addCargo("tree", { cargo = "pear", data = { number = number } })
  end
end)

game.on("cargo.moved", function(world, event)
  if event.to == world:find("shop") and world:spendCoins("shop", 3) then
    world:addCoins(event.from, 3)
  end
end)

game.command("stand", function(world, character, payload)
  world:set(character, "transform", { x = payload.x, z = 0 })
end)

local function count(world, character)
  local totals, seen = { pears = 0, numbers = 0 }, {}
  local function tally(holder)
    for _, good in ipairs(world:readCargo(holder)) do
      totals.pears = totals.pears + 1
      totals.numbers = totals.numbers + (seen[good.data.number] and 0 or 1)
      seen[good.data.number] = true
    end
  end
  tally(world)
  tally("tree")
  tally("shop")
  for carrier in world:each("carrier") do
    tally(carrier)
  end
  totals.carried = world:countCargo(character)
  totals.recovery = world:countCargo(world)
  totals.coins = character:get("wallet").coins
  totals.till = world:find("shop"):get("wallet").coins
  return totals
end

game.command("count", count)
game.command("countDurably", count)
