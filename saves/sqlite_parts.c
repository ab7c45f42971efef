#include "saves/sqlite.h"

void rk_sqlite_read_parts(rk_sqlite *store, const char *game, const char *room, rk_buffer *parts) {
  sqlite3_stmt *row = rk_sqlite_query(
      store, "SELECT number, record FROM parts WHERE game = ? AND id = ? ORDER BY number", "tt",
      game, room);
  for (; row; row = rk_sqlite_next(store, row)) {
    rk_store_part part = {(uint32_t)sqlite3_column_int64(row, 0), sqlite3_column_blob(row, 1)};
    part.size = (size_t)sqlite3_column_bytes(row, 1);
    rk_store_parts_add(parts, part);
  }
}

void rk_sqlite_drop_parts(rk_sqlite *store, const char *game, const char *room) {
  rk_sqlite_query(store, "DELETE FROM parts WHERE game = ? AND id = ?", "tt", game, room);
}

void rk_sqlite_add_part(rk_sqlite *store, const char *game, const char *room, rk_store_part part) {
  rk_sqlite_query(store, "INSERT INTO parts VALUES (?, ?, ?, ?)", "ttib", game, room,
                  (int64_t)part.number, part.bytes, part.size);
}
