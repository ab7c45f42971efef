local arena = {}

function arena.place(world, entity, x, z) world:set(entity, "transform", { x = x, z = z }) end

--- Opens the lobby with one hero, within a strike of the dummy.
function arena.lobby()
  local room = open({ id = "lobby-1" })
  local ann = room:join("ann")
  arena.place(room.world, ann.character, 1, 0)
  return room, room.world, ann
end

--- Stands players in the gate of a queue, by default the one for two.
function arena.wait(players, queue)
  local lobby = players[1].room
  local gate = lobby.world:find("gate-" .. (queue or "two")):get("transform")
  for _, player in ipairs(players) do arena.place(lobby.world, player.character, gate.x, gate.z) end
  lobby:step(0.5)
end

--- Takes two heroes through the gate, to where the wolves have just come out.
function arena.pit()
  local lobby, _, ann = arena.lobby()
  local bob = lobby:join("bob")
  arena.wait({ ann, bob })
  ann.room:step(3.2)
  return ann.room, ann.room.world, ann, bob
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
