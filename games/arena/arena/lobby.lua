-- A hero waits for a match while she stands in a gate. Each gate's zone has the name of its queue.
-- The queues span every lobby, on every host. A room of no kind, such as "main", is a lobby too.

local GATES = { two = true, three = true, four = true }

game.on("player.joined", function(world, event)
  if world.room.kind == "match" then return end
  local hero = event.character
  world:set(hero, "hero", { lobby = world.room.id })
  -- A wait outlives a restart of the lobby, so she is put back in her gate.
  local wait = hero:get("queued")
  local place = wait and world:find("gate-" .. wait.queue):get("transform") or { x = 0 }
  world:set(hero, "transform", { x = place.x + 3 * world:random() - 1.5, z = place.z })
end)

game.on("zone.entered", function(world, event)
  local hero = event.entity
  if world.room.kind == "match" or not GATES[event.zone] or not hero:has("hero") then return end
  local wait = hero:get("queued")
  local queue = event.zone --[[@as "two"|"three"|"four"]]
  if not wait or wait.queue ~= queue then world:enqueue(hero, queue) end
end)

game.on("zone.left", function(world, event)
  local wait = event.entity.alive and event.entity:get("queued")
  if wait and wait.queue == event.zone then world:dequeue(event.entity) end
end)
