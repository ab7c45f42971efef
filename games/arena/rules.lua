-- Two to four heroes gather in the lobby, fight wolves in the pit until the boss comes, and spend
-- the bounty on gear. The world is never saved: only each hero's coins, gear and wins are.

require("arena.combat")
require("arena.beasts")
require("arena.rounds")
require("arena.gear")
