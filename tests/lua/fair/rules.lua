-- Goods and coins are made only as a stall is built, so a stall that is built twice shows in a count.

local function book(world, field, change)
  local books = world:get("books")
  world:set(world, "books", { [field] = (books and books[field] or 0) + change })
  return world:get("books")[field]
end

game.factory("stall", function(world, stall)
  local number = book(world, "minted", 1)
  world:addCoins(stall, 100)
  world:addCargo(stall, { { cargo = "toffee", data = { number = number } }, { cargo = "ribbon" } })
end)

-- No factory runs after a restart, so all that this one gives must be in the save.
game.factory("mime", function(world, mime)
  world:set(mime, "walker", { speed = 2 })
  world:declareResource(mime, "pep")
  world:setStatBase(mime, "maxPep", 55)
  world:walkTo(mime, { 12, 0, 12 })
end)

for topic, entry in pairs({
  ["player.joined"] = { "present", 1 },
  ["player.left"] = { "present", -1 },
  ["zone.entered"] = { "inRing", 1 },
  ["zone.left"] = { "inRing", -1 },
}) do
  game.on(topic, function(world) book(world, entry[1], entry[2]) end)
end

-- The coins are in the timer until it rings.
game.timer("repay", function(world, loan)
  world:set(world, "wallet")
  world:addCoins(world, loan.coins)
  book(world, "rung", 1)
end)
