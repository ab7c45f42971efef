#include "tests/support/stores.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <libpq-fe.h>
#include <signal.h>
#include <spawn.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static rk_store_request request_for(rk_store_op op, const char *room, uint64_t epoch) {
  rk_store_request request = {
      .op = op, .host.id = 1, .lease_ms = TEST_LEASE_MS, .game = "yard", .epoch = epoch};
  RK_STORE_SET(request.room, room);
  return request;
}

static rk_buffer bytes_of(const char *text) {
  rk_buffer buffer = {0};
  if (text) rk_buffer_append(&buffer, text, strlen(text));
  return buffer;
}

rk_store_request claim_request(uint64_t host, const char *room) {
  rk_store_request request = request_for(RK_STORE_CLAIM, room, 0);
  request.host.id = host;
  request.listed = true;
  snprintf(request.host.address, sizeof request.host.address, "host-%u:7420", (unsigned)host);
  return request;
}

rk_store_request admit_request(const char *room, uint64_t epoch, const char *player) {
  rk_store_request request = request_for(RK_STORE_ADMIT, room, epoch);
  RK_STORE_SET(request.player, player);
  return request;
}

rk_store_request commit_request(const char *room, uint64_t epoch, uint64_t seq,
                                const char *record) {
  rk_store_request request = request_for(RK_STORE_COMMIT, room, epoch);
  request.seq = seq;
  request.record = bytes_of(record);
  return request;
}

rk_store_request renew_request(uint64_t epoch, uint32_t players) {
  rk_store_request request = request_for(RK_STORE_RENEW, "", 0);
  RK_PUSH(request.leases, (rk_store_lease){.epoch = epoch, .players = players, .listed = true});
  return request;
}

void add_player(rk_store_request *commit, const char *id, const char *record, bool release) {
  rk_store_player player = {.record = bytes_of(record), .release = release};
  RK_STORE_SET(player.id, id);
  RK_PUSH(commit->players, player);
}

rk_store_request with_part(rk_store_request commit, uint32_t number, const char *part) {
  commit.drop_parts = number == 0;
  commit.part_number = number;
  commit.part = bytes_of(part);
  return commit;
}

static void print_parts(rk_buffer *out, rk_store_parts rest) {
  for (rk_store_part part; rk_store_parts_next(&rest, &part);)
    rk_buffer_printf(out, " %u:%.*s", part.number, (int)part.size, (const char *)part.bytes);
}

rk_store_result ask_store(rk_store *store, rk_store_request request) {
  rk_store_result result;
  rk_store_run(store, &request, &result, 1);
  rk_store_request_free(&request);
  return result;
}

rk_store_status status_of(rk_store *store, rk_store_request request) {
  rk_store_result result = ask_store(store, request);
  rk_store_status status = result.status;
  if (result.problem) fprintf(stderr, "%s\n", result.problem);
  rk_store_result_free(&result);
  return status;
}

static rk_store_result ask_done(rk_store *store, rk_store_request request) {
  rk_store_result result = ask_store(store, request);
  if (result.problem) fail_msg("%s", result.problem);
  assert_int_equal(result.status, RK_STORE_DONE);
  return result;
}

uint64_t claim_room(rk_store *store, uint64_t host, const char *room) {
  rk_store_result result = ask_done(store, claim_request(host, room));
  uint64_t epoch = result.epoch;
  rk_store_result_free(&result);
  return epoch;
}

void assert_reads(rk_store *store, rk_store_request request, const char *record) {
  rk_store_result result = ask_done(store, request);
  print_parts(&result.record, rk_store_parts_in(result.parts));
  assert_string_equal(rk_buffer_text(&result.record), record);
  rk_store_result_free(&result);
}

static bool print_entry(void *out, const rk_store_entry *entry, rk_error *error) {
  (void)error;
  rk_buffer_printf(out, "%s %s=%.*s", entry->kind == RK_STORE_ROOM ? "room" : "player", entry->id,
                   (int)entry->size, entry->size ? (const char *)entry->bytes : "");
  print_parts(out, entry->parts);
  rk_buffer_printf(out, "; ");
  return true;
}

void assert_stored(rk_store *store, const char *expected) {
  rk_buffer found = {0};
  rk_error error;
  if (!rk_store_scan(store, (rk_store_filter){0}, print_entry, &found, &error))
    fail_msg("%s", error.message);
  assert_string_equal(rk_buffer_text(&found), expected);
  rk_buffer_free(&found);
}

rk_store *open_store(const rk_store_def *def) {
  rk_error error;
  rk_store *store = rk_store_open(def, &error);
  if (!store) fail_msg("%s", error.message);
  return store;
}

void assert_says(const char *message, const char *words) {
  if (!message || !strstr(message, words)) assert_string_equal(message ? message : "", words);
}

void assert_open_fails(const rk_store_def *def, const char *words) {
  rk_error error;
  assert_null(rk_store_open(def, &error));
  assert_says(error.message, words);
}

test_folder make_test_folder(void) {
  test_folder folder = {P_tmpdir "/roomkeep-XXXXXX"};
  assert_non_null(mkdtemp(folder.path));
  return folder;
}

static int remove_one(const char *path, const struct stat *file, int type, struct FTW *walk) {
  (void)file, (void)type, (void)walk;
  return remove(path);
}

void remove_test_folder(const test_folder *folder) {
  assert_int_equal(nftw(folder->path, remove_one, 16, FTW_DEPTH | FTW_PHYS), 0);
}

void run_sqlite_sql(const char *path, const char *sql) {
  sqlite3 *db = NULL;
  sqlite3_open(path, &db);
  if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK) fail_msg("%s", sqlite3_errmsg(db));
  sqlite3_close(db);
}

void start_postgres(test_postgres *server) {
  if (!*server->url) server->folder = make_test_folder();
  char log[256];
  snprintf(log, sizeof log, "%s/log", server->folder.path);
  snprintf(server->url, sizeof server->url, "postgres://roomkeep@/postgres?host=%s",
           server->folder.path);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_APPEND, 0600);
  char *argv[] = {"tests/support/postgres.sh", server->folder.path, NULL};
  assert_int_equal(posix_spawn(&server->pid, argv[0], &files, NULL, argv, environ), 0);
  posix_spawn_file_actions_destroy(&files);
  while (PQping(server->url) != PQPING_OK) {
    if (waitpid(server->pid, NULL, WNOHANG) != 0) fail_msg("PostgreSQL ended: see %s", log);
    usleep(20000);
  }
}

void stop_postgres(test_postgres *server, int signal) {
  kill(server->pid, signal);
  waitpid(server->pid, NULL, 0);
}

void run_postgres_sql(const test_postgres *server, const char *sql) {
  PGconn *connection = PQconnectdb(server->url);
  PQclear(PQexec(connection, "SET client_min_messages = error"));
  PQclear(PQexec(connection, sql));
  assert_string_equal(PQerrorMessage(connection), "");
  PQfinish(connection);
}
