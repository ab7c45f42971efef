local yard = {}

--- Opens the yard with one player in it.
function yard.play(options)
  local room = open(options)
  return room, room.world, room:join("ann")
end

--- Stands a player just inside the radius of a station, to its west.
function yard.visit(room, player, id)
  local place = room.world:find(id):get("transform")
  room.world:set(player.character, "transform", { x = place.x - 1.4, z = place.z })
end

function yard.goods(count, cargo)
  local goods = {}
  for index = 1, count do goods[index] = { cargo = cargo } end
  return goods
end

function yard.coins(player) return player.character:get("wallet").coins end

return yard
