local yard = require("tests.yard")

local function capacity(player) return player.character:get("carrier").capacity end

local function shop(room, player)
  local level = player.character:get("basket").level + 1
  yard.visit(room, player, "shop")
  player:send("buyBasket", { level = level, price = 30 * level })
end

test("a purchase is of the level and at the price that she saw, in the shop", function()
  local room, world, ann = yard.play()
  local first = { level = 1, price = 30 }
  world:addCoins(ann.character, 200)
  expect({ ann:send("buyBasket", first) }, { nil, "Come to the shop" })
  yard.visit(room, ann, "shop")
  ann:send("buyBasket", first)
  expect({ ann:send("buyBasket", first) }, { nil, "That offer has changed" })
  expect({ ann:send("buyBasket", { level = 2, price = 30 }) }, { nil, "That offer has changed" })
  expect({ capacity(ann), yard.coins(ann) }, { 18, 170 })
end)

test("each basket costs more than the last, until they are sold out", function()
  local room, world, ann = yard.play()
  world:addCoins(ann.character, 200)
  for _, after in ipairs({ { 18, 170 }, { 24, 110 }, { 24, 110 } }) do
    shop(room, ann)
    expect({ capacity(ann), yard.coins(ann) }, after)
  end
end)

test("a player who is one coin short keeps her coins and her basket", function()
  local room, world, ann = yard.play()
  world:addCoins(ann.character, 29)
  shop(room, ann)
  expect({ capacity(ann), yard.coins(ann) }, { 12, 29 })
end)

test("a bought basket follows its owner to another room", function()
  local room, world, ann = yard.play()
  world:addCoins(ann.character, 30)
  shop(room, ann)
  ann:leave()
  local _, _, annAgain = yard.play({ id = "other" })
  expect(capacity(annAgain), 18)
end)

test("stamina drains on a walk and refills after a pause", function()
  local room, _, ann = yard.play()
  local function stamina() return math.floor(ann.character:get("stamina").current + 0.5) end
  ann:hold("move", { x = 0, y = -1 })
  room:step(0.8)
  expect(stamina(), 80)
  ann:hold("move", { x = 0, y = 0 })
  room:step(0.4)
  expect(stamina(), 80)
  room:step(2)
  expect(stamina(), 100)
end)

test("with no stamina she walks a fifth slower, until she has rested", function()
  local room, world, ann = yard.play()
  world:changeResource(ann.character, { resource = "stamina", amount = -100 })
  room:tick(1)
  expect(world:readStat(ann.character, "moveSpeed"), 4)
  room:step(1)
  expect(world:readStat(ann.character, "moveSpeed"), 5)
end)

test("a name has one to sixteen letters, in any script", function()
  local _, _, ann = yard.play()
  expect(ann:send("rename", { name = ("é"):rep(16) }), true)
  expect(ann:send("rename", { name = ("e"):rep(17) }), false)
  expect(ann:send("rename", { name = "" }), false)
  expect(ann.character:get("player").name, ("é"):rep(16))
end)
