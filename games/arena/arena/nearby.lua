local nearby = {}

---@param world World
---@param entity Entity
---@param radius number
---@param filter NearFilter
---@return Entity[] living Nearest first.
local function living(world, entity, radius, filter)
  local found = {}
  for _, other in ipairs(world:near(entity, radius, filter)) do
    if other:get("health").current > 0 then found[#found + 1] = other end
  end
  return found
end

---@param world World
---@param entity Entity
---@param radius number
---@return Entity[]
function nearby.heroes(world, entity, radius) return living(world, entity, radius, { players = true }) end

---@param world World
---@param entity Entity
---@param radius number
---@return Entity[]
function nearby.foes(world, entity, radius) return living(world, entity, radius, { tags = { "foe" } }) end

return nearby
