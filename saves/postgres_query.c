#include "saves/postgres.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

static void disconnect(rk_postgres *store) {
  PQfinish(store->connection);
  store->connection = NULL;
}

static const char *advice(const char *state) {
  if (strcmp(state, "53100") == 0)
    return "Free some space on the database's disk. Nothing that was saved is lost.";
  if (strcmp(state, "42501") == 0)
    return "Grant this role CREATE on the database, or use the role that owns the schema roomkeep.";
  if (strcmp(state, "25006") == 0) return "Point --store at the primary, not at a replica.";
  if (strcmp(state, "55P03") == 0)
    return "Find the session that holds the lock in pg_stat_activity.";
  if (strcmp(state, "57014") == 0) return "Find what slows it in pg_stat_activity.";
  if (!*state || strncmp(state, "08", 2) == 0 || strncmp(state, "57", 2) == 0)
    return "Check that PostgreSQL is running and reachable, and the URL's user and password.";
  return "PostgreSQL's log may say more.";
}

bool rk_postgres_fail(rk_postgres *store, const char *doing, const PGresult *result,
                      rk_error *error) {
  const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (!cause) cause = PQerrorMessage(store->connection);
  RK_STORE_SET(store->state, PQresultErrorField(result, PG_DIAG_SQLSTATE));
  /* libpq gives no code for a server that target_session_attrs passed over. */
  if (!result && (strstr(cause, "read-only") || strstr(cause, "writable")))
    RK_STORE_SET(store->state, "25006");
  return rk_fail(error, "cannot %s %s: %.*s. %s", doing, store->base.name,
                 (int)strcspn(cause, "\n"), cause, advice(store->state));
}

/* When the wait for a synchronous standby is cancelled, the commit succeeds with a warning. That
 * has no code of its own, and its words may be translated, so it is known by its source. */
static void hear_notice(void *context, const PGresult *notice) {
  const char *source = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
  if (source && strcmp(source, "SyncRepWaitForLSN") == 0)
    ((rk_postgres *)context)->unconfirmed = true;
}

static bool check_confirmed(rk_postgres *store, const char *doing, rk_error *error) {
  return !store->unconfirmed ||
         rk_fail(error,
                 "cannot %s %s: the primary committed, but no synchronous standby confirmed it. "
                 "Bring the standby back, or change synchronous_standby_names.",
                 doing, store->base.name);
}

/* An idle connection has something to read only when the server is closing it: first a last word,
 * and then the end. */
static bool still_connected(PGconn *connection) {
  struct pollfd socket = {.fd = PQsocket(connection), .events = POLLIN};
  while (PQstatus(connection) == CONNECTION_OK && poll(&socket, 1, 0) > 0)
    if (!PQconsumeInput(connection)) return false;
  return PQstatus(connection) == CONNECTION_OK;
}

bool rk_postgres_connect(rk_postgres *store, rk_error *error) {
  if (store->connection && still_connected(store->connection)) return true;
  disconnect(store);
  /* The URL overrides what comes before it, and what comes after overrides the URL. Of several
   * hosts, a writer takes the one that is not a standby. */
  const char *keys[] = {"connect_timeout", "fallback_application_name", "dbname",
                        "client_encoding", "target_session_attrs",      NULL};
  const char *values[] = {"3", "roomkeep", store->url, "UTF8", store->writes ? "read-write" : NULL,
                          NULL};
  store->connection = PQconnectdbParams(keys, values, 1);
  if (PQstatus(store->connection) != CONNECTION_OK) {
    rk_postgres_fail(store, "reach", NULL, error);
    disconnect(store);
    return false;
  }
  PQsetNoticeReceiver(store->connection, hear_notice, store);
  store->statement_timeout_ms = 0;
  store->proven = false;
  store->reconnected_ms = rk_store_monotonic_ms();
  return true;
}

/* Sends what is unsent, and reads until a result is whole. */
static bool await(rk_postgres *store, const rk_postgres_query *query, rk_error *error) {
  for (;;) {
    int unsent = PQflush(store->connection);
    if (unsent < 0) return rk_postgres_fail(store, query->doing, NULL, error);
    if (!unsent && !PQisBusy(store->connection)) return true;
    struct pollfd socket = {.fd = PQsocket(store->connection),
                            .events = unsent ? POLLIN | POLLOUT : POLLIN};
    int ready = poll(&socket, 1, query->timeout_ms ? (int)query->timeout_ms : -1);
    if (ready < 0 && errno == EINTR) continue;
    if (ready <= 0)
      return rk_fail(error, "cannot %s %s: it has not answered for %.1f s. %s", query->doing,
                     store->base.name, query->timeout_ms / 1000.0, advice(""));
    if (!PQconsumeInput(store->connection))
      return rk_postgres_fail(store, query->doing, NULL, error);
  }
}

static bool succeeded(const PGresult *result) {
  return PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK;
}

static bool send_query(rk_postgres *store, const rk_postgres_query *query, rk_error *error) {
  int formats[RK_COUNT(query->values)];
  for (size_t i = 0; i < RK_COUNT(formats); i++) formats[i] = query->binary_sizes[i] > 0;
  if (PQsetnonblocking(store->connection, 1) == 0 &&
      PQsendQueryParams(store->connection, query->sql, query->count, NULL, query->values,
                        query->binary_sizes, formats, 1))
    return true;
  return rk_postgres_fail(store, query->doing, NULL, error);
}

static PGresult *exchange(rk_postgres *store, const rk_postgres_query *query, rk_error *error) {
  store->state[0] = '\0';
  store->unconfirmed = false;
  PGresult *answer = NULL;
  bool connected = send_query(store, query, error);
  while (connected && (connected = await(store, query, error))) {
    PGresult *result = PQgetResult(store->connection);
    if (!result) break;
    PQclear(answer);
    answer = result;
  }
  if (connected && succeeded(answer)) {
    PQsetnonblocking(store->connection, 0);
    if (check_confirmed(store, query->doing, error)) return answer;
    PQclear(answer);
    return NULL;
  }
  if (connected || (answer && !succeeded(answer)))
    rk_postgres_fail(store, query->doing, answer, error);
  PQclear(answer);
  /* After a failover, only a new connection finds the new primary. */
  if (!connected || strcmp(store->state, "25006") == 0) disconnect(store);
  return NULL;
}

/* The server gives a statement up just before this host would, whatever the database's own timeout.
 * A server that waits for a standby does not notice that its client has gone, so each retry would
 * otherwise leave one more process behind, with its locks. */
static bool limit_statements(rk_postgres *store, const rk_postgres_query *query, rk_error *error) {
  uint32_t limit_ms = query->timeout_ms - query->timeout_ms / 8;
  if (!limit_ms || limit_ms == store->statement_timeout_ms) return true;
  char sql[48];
  (void)snprintf(sql, sizeof sql, "SET statement_timeout = %" PRIu32, limit_ms);
  PGresult *result = exchange(
      store,
      &(rk_postgres_query){.doing = query->doing, .sql = sql, .timeout_ms = query->timeout_ms},
      error);
  if (!result) return false;
  PQclear(result);
  store->statement_timeout_ms = limit_ms;
  return true;
}

PGresult *rk_postgres_ask(rk_postgres *store, const rk_postgres_query *query, rk_error *error) {
  return limit_statements(store, query, error) ? exchange(store, query, error) : NULL;
}

bool rk_postgres_script(rk_postgres *store, const char *doing, const char *sql, rk_error *error) {
  store->unconfirmed = false;
  PGresult *result = PQexec(store->connection, sql);
  bool done = succeeded(result) || rk_postgres_fail(store, doing, result, error);
  PQclear(result);
  return done && check_confirmed(store, doing, error);
}

/* Only PostgreSQL 17 and later have transaction_timeout. Every synchronous_commit but `off` waits
 * for the disk, and which standbys it also waits for is the operator's choice. */
bool rk_postgres_begin(rk_postgres *store, const char *doing, const char *mode, rk_error *error) {
  rk_buffer sql = {0};
  rk_buffer_printf(&sql,
                   "BEGIN ISOLATION LEVEL %s; SET LOCAL statement_timeout = 0;"
                   "SET LOCAL idle_in_transaction_session_timeout = 0;"
                   "SET LOCAL lock_timeout = '10s'; SET LOCAL client_min_messages = warning;"
                   "SELECT set_config('transaction_timeout', '0', true)"
                   " WHERE current_setting('transaction_timeout', true) IS NOT NULL;"
                   "SELECT set_config('synchronous_commit', 'on', true)"
                   " WHERE current_setting('synchronous_commit') = 'off'",
                   mode);
  bool begun = rk_postgres_connect(store, error) &&
               rk_postgres_script(store, doing, rk_buffer_text(&sql), error);
  rk_buffer_free(&sql);
  return begun;
}

bool rk_postgres_end(rk_postgres *store, const char *doing, bool keep, rk_error *error) {
  if (keep) return rk_postgres_script(store, doing, "COMMIT", error);
  PQclear(PQexec(store->connection, "ROLLBACK"));
  return false;
}

int64_t rk_postgres_number(const PGresult *result, int column) {
  const uint8_t *bytes = (const uint8_t *)PQgetvalue(result, 0, column);
  uint64_t number = 0;
  for (int i = 0; i < PQgetlength(result, 0, column); i++) number = number << 8 | bytes[i];
  return (int64_t)number;
}
