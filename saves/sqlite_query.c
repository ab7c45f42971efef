#include "saves/sqlite.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

/* SQLite keeps no errno for a write that fails within COMMIT, but the file that failed does. */
static int last_errno(sqlite3 *db) {
  int system = sqlite3_system_errno(db);
  sqlite3_file *log = NULL;
  sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
  if (!system && log && log->pMethods)
    log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &system);
  if (!system) sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &system);
  return system;
}

static bool note(rk_sqlite *store, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return true;
  if (store->failure) return false;
  store->failure = sqlite3_extended_errcode(store->db) == SQLITE_READONLY_ROLLBACK
                       ? SQLITE_READONLY_ROLLBACK
                       : code & 0xff;
  RK_STORE_SET(store->failure_words, sqlite3_errmsg(store->db));
  store->failure_errno = last_errno(store->db);
  return false;
}

static sqlite3_stmt *prepare(rk_sqlite *store, const char *sql) {
  for (size_t i = 0; i < store->statements.count; i++) {
    if (store->statements.items[i].sql != sql) continue;
    sqlite3_reset(store->statements.items[i].prepared);
    return store->statements.items[i].prepared;
  }
  sqlite3_stmt *prepared = NULL;
  if (note(store,
           sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL)))
    RK_PUSH(store->statements, (rk_sqlite_statement){sql, prepared});
  return prepared;
}

sqlite3_stmt *rk_sqlite_query(rk_sqlite *store, const char *sql, const char *types, ...) {
  sqlite3_stmt *statement = store->failure ? NULL : prepare(store, sql);
  if (!statement) return NULL;
  va_list arguments;
  va_start(arguments, types);
  for (int i = 0; types[i]; i++) {
    if (types[i] == 'i') {
      note(store, sqlite3_bind_int64(statement, i + 1, va_arg(arguments, int64_t)));
    } else if (types[i] == 'd') {
      note(store, sqlite3_bind_double(statement, i + 1, va_arg(arguments, double)));
    } else if (types[i] == 't') {
      note(store, sqlite3_bind_text(statement, i + 1, va_arg(arguments, const char *), -1, NULL));
    } else {
      const uint8_t *bytes = va_arg(arguments, const uint8_t *);
      size_t size = va_arg(arguments, size_t);
      note(store, size ? sqlite3_bind_blob64(statement, i + 1, bytes, size, NULL)
                       : sqlite3_bind_zeroblob(statement, i + 1, 0));
    }
  }
  va_end(arguments);
  return rk_sqlite_next(store, statement);
}

sqlite3_stmt *rk_sqlite_next(rk_sqlite *store, sqlite3_stmt *row) {
  if (store->failure) return NULL;
  int code = sqlite3_step(row);
  note(store, code);
  return code == SQLITE_ROW ? row : NULL;
}

int64_t rk_sqlite_number(rk_sqlite *store, const char *sql) {
  sqlite3_stmt *row = rk_sqlite_query(store, sql, "");
  return row ? sqlite3_column_int64(row, 0) : 0;
}

void rk_sqlite_script(rk_sqlite *store, const char *sql) {
  if (!store->failure) note(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

const char *rk_sqlite_text(sqlite3_stmt *row, int column) {
  const unsigned char *text = sqlite3_column_text(row, column);
  return text ? (const char *)text : "";
}

static void reset_statements(rk_sqlite *store) {
  for (size_t i = 0; i < store->statements.count; i++)
    sqlite3_reset(store->statements.items[i].prepared);
}

void rk_sqlite_undo(rk_sqlite *store) {
  reset_statements(store);
  if (!sqlite3_get_autocommit(store->db)) sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
  store->failure = SQLITE_OK;
}

static void explain(const rk_sqlite *store, const char *doing, rk_error *error) {
  const char *cause = store->failure_words;
  const char *fix = "Run `roomkeep verify` on it, and restore a backup if it is damaged.";
  int failure = store->failure, system = store->failure_errno;
  if (failure == SQLITE_IOERR || failure == SQLITE_CANTOPEN) {
    if (system) cause = strerror(system);
    if (system == ENOSPC || system == EDQUOT) failure = SQLITE_FULL;
    if (system == EACCES || system == EROFS) failure = SQLITE_READONLY;
  }
  switch (failure) {
    case SQLITE_FULL:
      cause = "the disk is full";
      fix = "Free some space on it. Nothing that was saved is lost.";
      break;
    case SQLITE_IOERR: fix = "Check the disk, and this process's limit on file size."; break;
    case SQLITE_CANTOPEN: fix = "Pass the path of the store's file as --store."; break;
    case SQLITE_READONLY:
      cause = "the file or its folder is read-only";
      fix = "Let this user write to the file and its folder, or pass another --store.";
      break;
    case SQLITE_READONLY_ROLLBACK:
      cause = "a write to it was cut short, and only a writer can undo that";
      fix = "Keep its -journal file with it, and serve from it or run that command again.";
      break;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
      cause = "another program has locked it";
      fix = "Close that program. `roomkeep dump` and `roomkeep backup` read a live store safely.";
      break;
    case SQLITE_NOTADB:
      cause = "it is not a Roomkeep store, or its first page is damaged";
      fix = "Pass another --store, or move it aside and run `roomkeep restore`.";
      break;
    case SQLITE_CORRUPT:
      cause = "the file is damaged";
      fix = "Stop serving, move it and its -wal file aside, and run `roomkeep restore`.";
      break;
    case SQLITE_CONSTRAINT:
      fix = "Look for a trigger or an index that was added to the store's tables.";
      break;
    case SQLITE_TOOBIG: fix = "The record is more than SQLite takes."; break;
    default: break;
  }
  rk_fail(error, "cannot %s %s: %s. %s", doing, store->base.name, cause, fix);
}

bool rk_sqlite_end(rk_sqlite *store, const char *doing, rk_error *error) {
  reset_statements(store);
  if (!sqlite3_get_autocommit(store->db)) rk_sqlite_query(store, "COMMIT", "");
  if (!store->failure) return true;
  explain(store, doing, error);
  store->reported_failure = store->failure;
  rk_sqlite_undo(store);
  return false;
}
