-- Random calls of verbs. Each argument is built from a template, any part of which may be swapped for junk.
local misuse = {}

local function pick(list) return list[math.random(#list)] end

local function one_of(...)
  local choices = { ... }
  return function() return pick(choices) end
end

local function entity(world)
  local all = { world, "crab", "net", "stall", "keg" }
  for found in world:each() do
    table.insert(all, found)
  end
  return pick(all)
end

local junk = one_of(
  false,
  true,
  0,
  -1,
  0.5,
  1e6,
  -1e6,
  1e15,
  2 ^ 53,
  1e308,
  0 / 0,
  "",
  "e1",
  "$data",
  "a\0b",
  {},
  { {} }
)
local amount = one_of(0, 1, 2, 3, 0.25, 40, 100, 10000)
local axis = one_of(0, 1, -2, 3, 1e6, -1e6)
local seconds = one_of(0, 0.02, 0.1, 1e9)
local point = { axis, axis, axis }
local place = one_of(point, point, { zone = "pool" }, { entity = entity, offset = point })
local resource = one_of("luck", "breath", "fury", "squidInk", "ward")
local cost = { luck = amount, breath = amount }
local key = one_of("haul", "brace")
local stat = one_of("moveSpeed", "maxLuck", "luckRegen", "maxHealth", "healthRegen", "aim")
local good = { cargo = one_of("cod", "eel"), data = { kg = amount } }
local filter = { cargo = { "cod" }, tags = { "fish" } }
local mix = one_of("any", "one-kind")

local TRAITS = {
  abilities = { "shout" },
  cargoStation = {
    direction = one_of("to-carrier", "to-store"),
    activation = one_of("overlap", "interact"),
    store = one_of("own", "recovery"),
    capacity = amount,
    radius = amount,
  },
  cargoStore = { capacity = amount },
  carrier = { capacity = amount, mix = mix },
  health = { maximum = amount, regen = axis },
  interact = { range = amount },
  locker = { list = { entity }, table = { by = entity } },
  match = { name = key },
  model = { name = key },
  navCost = { radius = amount, cost = amount },
  obstacle = one_of({ radius = amount }, { size = { amount, amount } }),
  owner = { entity = entity },
  resources = { resource },
  scope = { players = { "mia" } },
  stats = { maxLuck = amount },
  transform = { x = axis, y = axis, z = axis, yaw = axis },
  velocity = { x = axis, z = axis },
  walker = { speed = amount },
  wallet = {},
}
local TRAIT_NAMES = { "casting", "cooldowns", "dead", "luck", "player", "reservations", "walking" }
for name in pairs(TRAITS) do
  table.insert(TRAIT_NAMES, name)
end

local function entry()
  local first, second = pick(TRAIT_NAMES), pick(TRAIT_NAMES)
  local components = { [first] = TRAITS[first], [second] = TRAITS[second] }
  return { kind = "keg", id = one_of("keg", "crab"), at = place, tags = { "respawn" }, components = components }
end

local VERBS = {
  { "addCargo", entity, { good, good } },
  { "addCargo", entity, good },
  { "addCargoStore", entity, { capacity = amount } },
  { "addCarrier", entity, { capacity = amount, mix = mix } },
  { "addCoins", entity, amount },
  { "addStatModifier", entity, stat, { source = one_of(key, entity), flat = axis, more = axis, seconds = seconds } },
  { "after", seconds, "tide", { by = entity } },
  { "cancelCast", entity },
  { "cancelTimer", amount },
  { "cast", entity, one_of("harpoon", "shout", "mend"), entity },
  { "changeResource", entity, { resource = resource, amount = axis } },
  { "checkCost", entity, cost },
  { "commitCost", entity, key },
  { "countCargo", entity, filter },
  { "dealDamage", entity, { amount = amount, source = entity } },
  { "dealHealing", entity, { amount = amount } },
  { "declareResource", entity, resource },
  { "despawn", entity },
  { "destroy", entity },
  { "emit", one_of("spawn.despawned", "entity.despawned", "entity.died"), { entity = entity, kind = "keg" } },
  { "emit", "spawn.request", entry },
  { "enterScene", one_of("quay", "reef") },
  { "findCargoDestinations", entity },
  { "findWalletHolder", entity },
  { "hasCargoRoom", entity, amount },
  { "input", entity },
  { "moveCargo", { from = entity, to = entity, count = amount, filter = filter, station = entity } },
  { "moveCargo", { from = entity, to = entity } },
  { "near", point, amount, { tags = { "respawn" } } },
  { "notify", "news", { by = entity }, entity },
  { "readResourcesSave", entity },
  { "readStat", entity, stat },
  { "refundCost", entity, key },
  { "remove", entity, one_of(table.unpack(TRAIT_NAMES)) },
  { "remove", entity, one_of(table.unpack(TRAIT_NAMES)) },
  { "removeCargo", entity, { count = amount, filter = filter } },
  { "removeStatModifiers", entity, key },
  { "reserveCost", entity, key, cost },
  { "respawn", entity, place },
  { "respawnCharacter", entity },
  { "restoreResources", entity, cost },
  { "returnCargo", entity },
  { "sendToRoom", entity, key },
  { "setCarryCapacity", entity, amount },
  { "setPlayerName", entity, key },
  { "setStatBase", entity, stat, axis },
  { "spawn", entry },
  { "spawn", entry },
  { "specOf", entity },
  { "spendCoins", entity, amount },
  { "stopWalking", entity },
  { "walkTo", entity, one_of(point, entity), { within = amount } },
}
for _, name in ipairs(TRAIT_NAMES) do
  table.insert(VERBS, { "set", entity, name, TRAITS[name] or {} })
end

local function build(world, template)
  if math.random(25) == 1 then return junk() end
  while type(template) == "function" do
    template = template(world)
  end
  if type(template) ~= "table" then return template end
  local built = {}
  for name, part in pairs(template) do
    if type(name) == "number" or math.random(6) > 1 then built[name] = build(world, part) end
  end
  return built
end

function misuse.call(world)
  local verb = pick(VERBS)
  return world[verb[1]](world, build(world, verb[2]), build(world, verb[3]), build(world, verb[4]))
end

return misuse
