-- A room that is stored in parts has these beside its row in `rooms`: see docs/stores.md.
CREATE TABLE parts (
  game TEXT NOT NULL,
  id TEXT NOT NULL,
  number INTEGER NOT NULL,
  record BLOB NOT NULL,
  UNIQUE (game, id, number)
) STRICT;

-- Who was sent where: see saves/passage.h. A pass outlives the process, so that a player who was on
-- her way at a restart is still let in. Tickets end with their room's lease, and are temporary.
CREATE TABLE passes (
  game TEXT NOT NULL,
  room TEXT NOT NULL,
  player TEXT NOT NULL,
  stamp INTEGER NOT NULL,
  state INTEGER NOT NULL, -- 0 untold, 1 told, 2 void.
  team INTEGER NOT NULL,
  until_ms INTEGER NOT NULL,
  PRIMARY KEY (game, room, player)
) STRICT, WITHOUT ROWID;
CREATE INDEX passes_by_player ON passes (game, player);
CREATE INDEX passes_untold ON passes (until_ms) WHERE state = 0;

-- The totals of what went with rooms that expired.
CREATE TABLE expired (
  game TEXT NOT NULL,
  item TEXT NOT NULL,
  amount INTEGER NOT NULL,
  PRIMARY KEY (game, item)
) STRICT, WITHOUT ROWID;
