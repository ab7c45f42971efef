#include "saves/sqlite.h"

#include <string.h>

#define ENTRY_COLUMNS "SELECT game, id, saved_ms, record FROM "
#define ONE_ENTRY " WHERE game = ? AND id = ?"
#define EACH_ENTRY " WHERE ?1 IS NULL OR game = ?1 ORDER BY game, id"

static sqlite3_stmt *first_entry(rk_sqlite *store, rk_store_kind kind, rk_store_filter filter) {
  bool rooms = kind == RK_STORE_ROOM;
  if (!filter.id)
    return rk_sqlite_query(
        store, rooms ? ENTRY_COLUMNS "rooms" EACH_ENTRY : ENTRY_COLUMNS "players" EACH_ENTRY, "t",
        filter.game);
  if (kind != filter.kind) return NULL;
  return rk_sqlite_query(
      store, rooms ? ENTRY_COLUMNS "rooms" ONE_ENTRY : ENTRY_COLUMNS "players" ONE_ENTRY, "tt",
      filter.game, filter.id);
}

bool rk_sqlite_scan(rk_store *base, rk_store_filter filter, rk_store_visit visit, void *context,
                    rk_error *error) {
  rk_sqlite *store = (rk_sqlite *)base;
  rk_sqlite_query(store, "BEGIN", "");
  for (rk_store_kind kind = RK_STORE_ROOM; kind <= RK_STORE_PLAYER; kind++) {
    for (sqlite3_stmt *row = first_entry(store, kind, filter); row;
         row = rk_sqlite_next(store, row)) {
      rk_store_entry entry = {.kind = kind,
                              .game = rk_sqlite_text(row, 0),
                              .id = rk_sqlite_text(row, 1),
                              .saved_ms = (uint64_t)sqlite3_column_int64(row, 2),
                              .bytes = sqlite3_column_blob(row, 3)};
      entry.size = (size_t)sqlite3_column_bytes(row, 3);
      if (visit(context, &entry, error)) continue;
      rk_sqlite_undo(store);
      return false;
    }
  }
  return rk_sqlite_end(store, "read", error);
}

bool rk_sqlite_check(rk_store *base, rk_error *error) {
  rk_sqlite *store = (rk_sqlite *)base;
  sqlite3_stmt *row = rk_sqlite_query(store, "PRAGMA main.integrity_check(1)", "");
  if (row && strcmp(rk_sqlite_text(row, 0), "ok") != 0) store->failure = SQLITE_CORRUPT;
  return rk_sqlite_end(store, "read", error);
}

/* The lock on the file shows that no room is open. */
bool rk_sqlite_erase(rk_store *base, rk_store_filter record, bool *found, rk_error *error) {
  rk_sqlite *store = (rk_sqlite *)base;
  rk_sqlite_query(store,
                  record.kind == RK_STORE_ROOM ? "DELETE FROM rooms" ONE_ENTRY
                                               : "DELETE FROM players" ONE_ENTRY,
                  "tt", record.game, record.id);
  *found = sqlite3_changes(store->db) > 0;
  return rk_sqlite_end(store, "write to", error);
}

bool rk_sqlite_now(rk_store *base, uint64_t *now_ms, rk_error *error) {
  (void)error;
  *now_ms = (uint64_t)rk_sqlite_wall_ms((rk_sqlite *)base);
  return true;
}

#define UNCHANGED(table) " FROM " table ONE_ENTRY " AND saved_ms = ?"

/* As for erasing, no room is open. A dry run beside a host cannot see which are. */
bool rk_sqlite_prune(rk_store *base, rk_store_stale *records, size_t count, bool dry_run,
                     rk_error *error) {
  rk_sqlite *store = (rk_sqlite *)base;
  rk_sqlite_query(store, "BEGIN", "");
  for (rk_store_stale *record = records; record < records + count; record++) {
    bool room = record->kind == RK_STORE_ROOM;
    record->taken = rk_sqlite_query(
        store, room ? "SELECT 1" UNCHANGED("rooms") : "SELECT 1" UNCHANGED("players"), "tti",
        record->game, record->id, record->saved_ms);
    if (!dry_run)
      rk_sqlite_query(store, room ? "DELETE" UNCHANGED("rooms") : "DELETE" UNCHANGED("players"),
                      "tti", record->game, record->id, record->saved_ms);
  }
  return rk_sqlite_end(store, "prune", error);
}

/* Reports a failure early, and otherwise leaves the transaction open. */
static bool still_filling(rk_sqlite *store, rk_error *error) {
  return !store->failure || rk_sqlite_end(store, "write to", error);
}

bool rk_sqlite_begin_fill(rk_store *base, const uint8_t *guest_key, bool *had_records,
                          rk_error *error) {
  rk_sqlite *store = (rk_sqlite *)base;
  rk_sqlite_script(store, "BEGIN IMMEDIATE");
  sqlite3_stmt *row = rk_sqlite_query(
      store, "SELECT EXISTS (SELECT 1 FROM rooms) OR EXISTS (SELECT 1 FROM players)", "");
  *had_records = row && sqlite3_column_int(row, 0);
  rk_sqlite_script(store, "DELETE FROM rooms; DELETE FROM players");
  rk_sqlite_query(store, "REPLACE INTO secrets VALUES ('guest', ?)", "b", guest_key,
                  (size_t)RK_STORE_KEY_BYTES);
  return still_filling(store, error);
}

bool rk_sqlite_fill(rk_store *base, const rk_store_entry *entry, rk_error *error) {
  rk_sqlite *store = (rk_sqlite *)base;
  rk_sqlite_query(store,
                  entry->kind == RK_STORE_ROOM ? "INSERT INTO rooms VALUES (?, ?, 0, 0, ?, ?)"
                                               : "INSERT INTO players VALUES (?, ?, ?, ?)",
                  "ttib", entry->game, entry->id, entry->saved_ms, entry->bytes, entry->size);
  return still_filling(store, error);
}

bool rk_sqlite_end_fill(rk_store *base, bool keep, rk_error *error) {
  rk_sqlite *store = (rk_sqlite *)base;
  if (!keep) rk_sqlite_undo(store);
  return rk_sqlite_end(store, "write to", error);
}
