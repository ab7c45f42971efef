-- The stations in game.json move the goods. These rules grow them and pay for them.
-- Keep state in traits and never in Lua variables: only the world is saved.

game.system({
  name = "grow",
  everySeconds = 1,
  run = function(world)
    for tree in world:each("tree") do
      world:addCargo(tree, { cargo = "apple" })
    end
  end,
})

game.onCargoTransfer(function(world, transfer)
  local stall = transfer.to and transfer.to:get("stall")
  if not stall or not transfer.carrier then return end
  for _, good in ipairs(world:removeCargo(transfer.to, { count = #transfer.items }).items) do
    world:addCoins(transfer.carrier, good.data and good.data.price or stall.price)
  end
end)

game.on("player.joined", function(world, event)
  world:set(event.character, "transform", { x = 3 * world:random() - 1.5 })
end)
