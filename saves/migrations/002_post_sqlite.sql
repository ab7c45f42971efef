-- Letters, scores and notes: see saves/post.h.

-- No id is used twice, so a late commit can never remove another letter than it delivered.
CREATE TABLE letters (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  game TEXT NOT NULL,
  box TEXT NOT NULL,
  sent_ms INTEGER NOT NULL,
  due_ms INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0,
  problem TEXT,
  record BLOB NOT NULL
) STRICT;
CREATE INDEX letters_by_box ON letters (game, box);
CREATE INDEX letters_due ON letters (due_ms);
CREATE INDEX letters_stuck ON letters (id) WHERE tries > 0 AND box <> 'backend';
CREATE INDEX events_due ON letters (due_ms) WHERE box = 'backend';
CREATE INDEX events_sent ON letters (sent_ms) WHERE box = 'backend';

CREATE TABLE scores (
  game TEXT NOT NULL,
  board TEXT NOT NULL,
  player TEXT NOT NULL,
  name TEXT,
  score REAL NOT NULL,
  PRIMARY KEY (game, board, player)
) STRICT, WITHOUT ROWID;
CREATE INDEX scores_ranked ON scores (game, board, score);
CREATE INDEX scores_by_player ON scores (game, player);

CREATE TABLE notes (
  game TEXT NOT NULL,
  id TEXT NOT NULL,
  until_ms INTEGER NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (game, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX notes_by_end ON notes (until_ms);
