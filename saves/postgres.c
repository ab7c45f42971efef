#include "saves/postgres.h"

#include "saves/migrations.h"

#include <stdio.h>
#include <string.h>

enum { STALL_MS_DEFAULT = 2000, OPEN_TIMEOUT_MS = 30000, SERVER_VERSION_MIN = 130000 };

static void close_store(rk_store *base) {
  rk_postgres *store = (rk_postgres *)base;
  PQfinish(store->connection);
  free(store->url);
  free(store);
}

static const rk_backend backend = {
    .run = rk_postgres_run,
    .scan = rk_postgres_scan,
    .erase = rk_postgres_erase,
    .begin_fill = rk_postgres_begin_fill,
    .fill = rk_postgres_fill,
    .end_fill = rk_postgres_end_fill,
    .close = close_store,
};

static const char *option(const PQconninfoOption *options, const char *keyword) {
  for (; options->keyword; options++)
    if (strcmp(options->keyword, keyword) == 0 && options->val) return options->val;
  return "";
}

/* Built from the URL's parts, since a password may stand in more than one place. For the same
 * reason libpq's complaint, which quotes the URL, is not passed on. */
static bool name_store(rk_postgres *store, rk_error *error) {
  PQconninfoOption *options = PQconninfoParse(store->url, NULL);
  const char *at = strchr(store->url, '@');
  const char *authority = strstr(store->url, "//") + 2;
  bool split_password = at && (at > authority + strcspn(authority, "/") || strchr(at + 1, '@')) &&
                        !memchr(store->url, '?', (size_t)(strrchr(at, '@') - store->url));
  if (!options || split_password) {
    PQconninfoFree(options);
    return rk_fail(error, "cannot read the store's URL. Write it as "
                          "postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? %% in "
                          "the password percent-encoded.");
  }
  const char *user = option(options, "user"), *port = option(options, "port");
  (void)snprintf(store->base.name, sizeof store->base.name, "postgres://%s%s%s%s%s/%s", user,
                 *user ? "@" : "", option(options, "host"), *port ? ":" : "", port,
                 option(options, "dbname"));
  PQconninfoFree(options);
  return true;
}

static PGresult *ask(rk_postgres *store, const char *sql, rk_error *error) {
  return rk_postgres_ask(
      store, &(rk_postgres_query){.doing = "open", .sql = sql, .timeout_ms = OPEN_TIMEOUT_MS},
      error);
}

static bool check_server(rk_postgres *store, rk_error *error) {
  if (PQserverVersion(store->connection) < SERVER_VERSION_MIN)
    return rk_fail(error, "cannot open %s: it needs PostgreSQL 13 or later.", store->base.name);
  const char *encoding = PQparameterStatus(store->connection, "server_encoding");
  if (!encoding || strcmp(encoding, "UTF8") == 0 || strcmp(encoding, "SQL_ASCII") == 0) return true;
  return rk_fail(error,
                 "cannot open %s: its encoding, %s, cannot hold every player's id. Create the "
                 "database with ENCODING 'UTF8'.",
                 store->base.name, encoding);
}

/* 0 where the schema is missing or empty. */
static bool read_version(rk_postgres *store, long *version, rk_error *error) {
  PGresult *tables =
      ask(store,
          "SELECT count(*), count(*) FILTER (WHERE relname IN ('version', 'secrets')) FROM pg_class"
          " JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'roomkeep'",
          error);
  if (!tables) return false;
  bool empty = rk_postgres_number(tables, 0) == 0, ours = rk_postgres_number(tables, 1) == 2;
  PQclear(tables);
  *version = 0;
  if (empty) return true;
  if (!ours)
    return rk_fail(error,
                   "cannot open %s: its schema \"roomkeep\" holds another program's tables. Pass "
                   "another database as --store.",
                   store->base.name);
  PGresult *row =
      ask(store, "SELECT coalesce(max(version), -1)::int8 FROM roomkeep.version", error);
  if (!row) return false;
  *version = rk_postgres_number(row, 0);
  PQclear(row);
  return true;
}

bool rk_postgres_set_guest_key(rk_postgres *store, const uint8_t *key, rk_error *error) {
  PGresult *result = rk_postgres_ask(
      store,
      &(rk_postgres_query){.doing = "write to",
                           .sql = "INSERT INTO roomkeep.secrets VALUES ('guest', $1)"
                                  " ON CONFLICT (name) DO UPDATE SET value = $1",
                           .count = 1,
                           .values = {(const char *)key},
                           .binary_sizes = {RK_STORE_KEY_BYTES}},
      error);
  bool done = result;
  PQclear(result);
  return done;
}

/* Hosts that start together take turns, and all but the first find nothing left to do. A schema
 * that an administrator made beforehand spares the role the right to create one. */
static bool migrate(rk_postgres *store, rk_error *error) {
  long version = 0;
  if (!rk_postgres_script(store, "set up",
                          "BEGIN ISOLATION LEVEL READ COMMITTED;"
                          "SET LOCAL idle_in_transaction_session_timeout = '10s';"
                          "SELECT pg_advisory_xact_lock(hashtextextended('roomkeep', 0));"
                          "DO $$ BEGIN PERFORM FROM pg_namespace WHERE nspname = 'roomkeep';"
                          " IF NOT FOUND THEN CREATE SCHEMA roomkeep; END IF; END $$",
                          error) ||
      !read_version(store, &version, error) ||
      !rk_store_accept_version(store->base.name, version, true, error))
    return false;
  for (int next = (int)version + 1; next <= RK_STORE_VERSION; next++)
    if (!rk_postgres_script(store, "set up", rk_postgres_migration(next), error)) return false;
  if (version == 0 && !rk_postgres_set_guest_key(store, store->base.guest_key, error)) return false;
  char stamp[80];
  (void)snprintf(stamp, sizeof stamp, "UPDATE roomkeep.version SET version = %d; COMMIT",
                 RK_STORE_VERSION);
  return rk_postgres_script(store, "set up", stamp, error);
}

static bool adopt(rk_postgres *store, rk_store_access access, rk_error *error) {
  long version = 0;
  bool creates = access == RK_STORE_SERVE || access == RK_STORE_FILL;
  if (!read_version(store, &version, error) ||
      !rk_store_accept_version(store->base.name, version, creates, error))
    return false;
  return version == RK_STORE_VERSION || access == RK_STORE_READ || migrate(store, error);
}

static bool read_guest_key(rk_postgres *store, rk_error *error) {
  PGresult *row = ask(store, "SELECT value FROM roomkeep.secrets WHERE name = 'guest'", error);
  if (!row) return false;
  bool whole = PQntuples(row) == 1 && PQgetlength(row, 0, 0) == RK_STORE_KEY_BYTES;
  if (whole) memcpy(store->base.guest_key, PQgetvalue(row, 0, 0), RK_STORE_KEY_BYTES);
  PQclear(row);
  return whole || rk_fail(error, "cannot open %s: its guest key is damaged. Restore a backup.",
                          store->base.name);
}

rk_store *rk_postgres_open(const rk_store *base, const rk_store_def *def, rk_error *error) {
  rk_postgres *store = rk_alloc(sizeof *store);
  store->base = *base;
  store->base.backend = &backend;
  store->base.shared = true;
  store->url = rk_copy_text(def->location);
  store->stall_ms = def->stall_ms ? def->stall_ms : STALL_MS_DEFAULT;
  if (name_store(store, error) && rk_postgres_connect(store, error) && check_server(store, error) &&
      adopt(store, def->access, error) && read_guest_key(store, error)) {
    store->reconnected_ms = 0;
    return &store->base;
  }
  close_store(&store->base);
  return NULL;
}
