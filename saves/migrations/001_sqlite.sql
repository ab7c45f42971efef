-- The file holds records alone. Leases and holds last no longer than the one process that owns the
-- file, so they are temporary tables: see sqlite_run.c.

CREATE TABLE secrets (
  name TEXT PRIMARY KEY,
  value BLOB NOT NULL
) STRICT;

-- Rowid tables, with the record last, so that a key is found without reading past a record.
CREATE TABLE rooms (
  game TEXT NOT NULL,
  id TEXT NOT NULL,
  epoch INTEGER NOT NULL, -- With seq, the commit that wrote the record. 0 after a copy.
  seq INTEGER NOT NULL,
  saved_ms INTEGER NOT NULL,
  record BLOB NOT NULL,
  UNIQUE (game, id)
) STRICT;

CREATE TABLE players (
  game TEXT NOT NULL,
  id TEXT NOT NULL,
  saved_ms INTEGER NOT NULL,
  record BLOB NOT NULL,
  UNIQUE (game, id)
) STRICT;
