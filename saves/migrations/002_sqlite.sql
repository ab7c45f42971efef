-- A room that is stored in parts has these beside its row in `rooms`: see docs/stores.md.
CREATE TABLE parts (
  game TEXT NOT NULL,
  id TEXT NOT NULL,
  number INTEGER NOT NULL,
  record BLOB NOT NULL,
  UNIQUE (game, id, number)
) STRICT;
