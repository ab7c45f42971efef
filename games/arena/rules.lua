-- Two to four heroes gather in the lobby, fight wolves in the pit until the boss comes, and spend
-- the bounty on gear. The world is never saved: only each hero's coins, gear and wins are.

require("arena.combat")
require("arena.beasts")
require("arena.rounds")
require("arena.gear")

local NAME_LETTERS_MAX = 16

game.command("rename", function(world, character, payload)
  local letters = utf8.len(payload.name)
  if letters < 1 or letters > NAME_LETTERS_MAX then
    world:refuse(("A name has 1 to %d letters."):format(NAME_LETTERS_MAX))
  end
  world:setPlayerName(character, payload.name)
end)
