-- Seeded choices that are the same on every run.
local Dice = {}
Dice.__index = Dice

function Dice.new(seed) return setmetatable({ state = seed * 7919 % 2147483646 + 1 }, Dice) end

--- A whole number from 1 to `sides`.
function Dice:roll(sides)
  self.state = self.state * 48271 % 2147483647
  return self.state // 16 % sides + 1
end

function Dice:pick(list) return #list > 0 and list[self:roll(#list)] or nil end

--- Declares one test for each seed.
function Dice.each(name, run)
  local seeds = require("tests.seeds")
  for seed = seeds.first, seeds.first + seeds.count - 1 do
    test(("%s, seed %d"):format(name, seed), function() run(seed) end)
  end
end

return Dice
