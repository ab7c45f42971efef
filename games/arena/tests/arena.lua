local arena = {}

function arena.place(world, entity, x, z) world:set(entity, "transform", { x = x, z = z }) end

--- Opens the lobby with one hero, within a strike of the dummy.
function arena.lobby()
  local room = open()
  local ann = room:join("ann")
  arena.place(room.world, ann.character, 1, 0)
  return room, room.world, ann
end

--- Takes two heroes through the gate.
function arena.pit()
  local room, world, ann = arena.lobby()
  local bob = room:join("bob")
  arena.place(world, ann.character, -1, -5)
  arena.place(world, bob.character, 1, -5)
  room:step(3.4)
  return room, world, ann, bob
end

function arena.beasts(world, kind)
  local found = {}
  for beast in world:each("beast") do
    if beast.kind == kind then found[#found + 1] = beast end
  end
  return found
end

function arena.kill(room, entity)
  room.world:dealDamage(entity, { amount = 10000 })
  room:tick(1)
end

function arena.current(entity, name) return entity:get(name).current end

function arena.about(actual, expected)
  if math.abs(actual - expected) > 1e-6 then error(("expected about %s, got %s"):format(expected, actual), 2) end
end

return arena
