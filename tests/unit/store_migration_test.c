/* Stores of format 1, as the first release made them, brought to today's format. */
#include "saves/migrations.h"
#include "tests/support/store_fixture.h"

#include <libpq-fe.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAVES "room main=r1; player ann=a1; "

static void close_current(fixture *f) {
  rk_store_close(f->store);
  f->store = NULL;
}

static void make_sqlite_format_1(fixture *f, const char *journal_mode) {
  close_current(f);
  assert_int_equal(unlink(f->location), 0);
  rk_buffer sql = {0};
  rk_buffer_printf(&sql,
                   "PRAGMA journal_mode = %s; BEGIN; %s; PRAGMA application_id = 0x526d4b70;"
                   "PRAGMA user_version = 1; INSERT INTO secrets VALUES ('guest', zeroblob(32));"
                   "INSERT INTO rooms VALUES ('yard', 'main', 7, 1, 0, CAST('r1' AS BLOB));"
                   "INSERT INTO players VALUES ('yard', 'ann', 0, CAST('a1' AS BLOB)); COMMIT",
                   journal_mode, rk_sqlite_migration(1));
  run_sqlite_sql(f->location, rk_buffer_text(&sql));
  rk_buffer_free(&sql);
}

static void make_postgres_format_1(fixture *f) {
  close_current(f);
  run_postgres_sql(&f->server, "DROP SCHEMA roomkeep CASCADE; CREATE SCHEMA roomkeep");
  run_postgres_sql(&f->server, rk_postgres_migration(1));
  run_postgres_sql(&f->server, "UPDATE roomkeep.version SET version = 1;"
                               "INSERT INTO roomkeep.secrets VALUES ('guest', sha256(''));"
                               "INSERT INTO roomkeep.rooms VALUES ('yard', 'main', 0, 'r1');"
                               "INSERT INTO roomkeep.players VALUES ('yard', 'ann', 0, 'a1')");
}

static long version_of(fixture *f) {
  if (f->server.pid) {
    PGconn *connection = PQconnectdb(f->location);
    PGresult *row = PQexec(connection, "TABLE roomkeep.version");
    assert_int_equal(PQntuples(row), 1);
    long version = strtol(PQgetvalue(row, 0, 0), NULL, 10);
    PQclear(row);
    PQfinish(connection);
    return version;
  }
  sqlite3 *db = NULL;
  sqlite3_stmt *row = NULL;
  sqlite3_open(f->location, &db);
  sqlite3_prepare_v2(db, "PRAGMA user_version", -1, &row, NULL);
  assert_int_equal(sqlite3_step(row), SQLITE_ROW);
  long version = sqlite3_column_int(row, 0);
  sqlite3_finalize(row);
  sqlite3_close(db);
  return version;
}

static void assert_migrates_whole(fixture *f) {
  f->store = open_another(f);
  assert_int_equal(version_of(f), RK_STORE_VERSION);
  assert_stored(f->store, SAVES);
  assert_reads(f->store, claim_request(1, "main"), "r1");
}

static void a_reader_reads_format_1_and_leaves_it_so(void **state) {
  fixture *f = *state;
  if (f->server.pid)
    make_postgres_format_1(f);
  else
    make_sqlite_format_1(f, "WAL");
  rk_store *reader = open_store(&(rk_store_def){f->location, RK_STORE_READ});
  assert_stored(reader, SAVES);
  rk_store_stale room = {RK_STORE_ROOM, "yard", "main"};
  rk_error error;
  assert_true(rk_store_prune(reader, &room, 1, true, &error) && room.taken);
  rk_store_close(reader);
  assert_int_equal(version_of(f), 1);
  assert_migrates_whole(f);
}

/* SQLite lets a test replace its system calls, and gives the replacement no context. */
static int writes_left; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static ssize_t write_or_die(int fd, const void *bytes, size_t size, off_t at) {
  if (writes_left-- == 0) raise(SIGKILL);
  return pwrite(fd, bytes, size, at);
}

static bool is_killed_opening(fixture *f, int writes) {
  pid_t child = fork();
  if (child == 0) {
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    writes_left = writes;
    files->xSetSystemCall(files, "pwrite", (sqlite3_syscall_ptr)write_or_die);
    files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)write_or_die);
    rk_store_close(open_another(f));
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status);
}

/* A store that has served is in WAL mode, and a restored one is not. */
static void a_kill_at_any_write_of_a_migration_loses_nothing(void **state) {
  fixture *f = *state;
  const char *const modes[] = {"WAL", "DELETE"};
  for (size_t i = 0; i < RK_COUNT(modes); i++) {
    int writes = 0;
    for (bool killed = true; killed; writes++) {
      make_sqlite_format_1(f, modes[i]);
      killed = is_killed_opening(f, writes);
      assert_migrates_whole(f);
    }
    assert_true(writes > 2);
  }
}

static void a_connection_lost_at_any_step_of_a_migration_leaves_format_1(void **state) {
  fixture *f = *state;
  make_postgres_format_1(f);
  run_postgres_sql(&f->server,
                   "CREATE SEQUENCE roomkeep.fuse INCREMENT -1 MAXVALUE 1000;"
                   "CREATE FUNCTION roomkeep.burn() RETURNS event_trigger LANGUAGE plpgsql AS $$"
                   " BEGIN IF nextval('roomkeep.fuse') = 0 THEN"
                   "  PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END IF; END $$;"
                   "CREATE EVENT TRIGGER burn ON ddl_command_end EXECUTE FUNCTION roomkeep.burn()");
  int steps = 0;
  for (; !f->store; steps++) {
    assert_int_equal(version_of(f), 1);
    char sql[80];
    snprintf(sql, sizeof sql, "SELECT setval('roomkeep.fuse', %d, false)", steps);
    run_postgres_sql(&f->server, sql);
    rk_error error;
    f->store = rk_store_open(&(rk_store_def){.location = f->location}, &error);
    if (!f->store) assert_says(error.message, "terminating connection");
  }
  run_postgres_sql(&f->server, "DROP EVENT TRIGGER burn");
  assert_true(steps > 2);
  close_current(f);
  assert_migrates_whole(f);
}

/* Sends one request as a host of format 1 does, and checks its answer and the record it gets. */
static void ask_as_format_1(PGconn *host, const char *request, const char *records,
                            const char *answer, const char *record) {
  rk_buffer batch = {0};
  rk_buffer_printf(&batch,
                   "{\"stall_ms\":2000,\"requests\":[{\"lease_ms\":600000,\"epoch\":1,"
                   "\"game\":\"yard\",\"room\":\"main\",%s}]}",
                   request);
  const char *values[] = {rk_buffer_text(&batch), records};
  PGresult *row = PQexecParams(host, "CALL roomkeep.run($1, $2)", 2, NULL, values, NULL, NULL, 1);
  assert_string_equal(PQerrorMessage(host), "");
  assert_says(PQgetvalue(row, 0, 0), answer);
  assert_string_equal(PQgetvalue(row, 0, 1), record);
  PQclear(row);
  rk_buffer_free(&batch);
}

static void a_host_of_format_1_plays_on_beside_one_that_migrates(void **state) {
  fixture *f = *state;
  make_postgres_format_1(f);
  const char *claim = "\"op\":\"claim\",\"host\":\"0000000000000009\",\"address\":\"old:7420\"";
  PGconn *old = PQconnectdb(f->location);
  ask_as_format_1(old, claim, NULL, "done", "r1");
  ask_as_format_1(old, "\"op\":\"admit\",\"player\":\"ann\"", NULL, "done", "a1");

  f->store = open_another(f);
  HELD(claim_request(1, "main"));
  uint64_t side = claim_room(f->store, 1, "side");
  HELD(admit_request("side", side, "ann"));
  ask_as_format_1(old, "\"op\":\"renew\",\"leases\":[[1,1,1]]", NULL, "\"player\": \"ann\"", "");
  ask_as_format_1(old,
                  "\"op\":\"commit\",\"seq\":1,\"writes\":true,\"release\":true,\"at\":0,"
                  "\"size\":2,\"written\":[{\"id\":\"ann\",\"at\":2,\"size\":2}]",
                  "r2a2", "done", "");
  assert_reads(f->store, admit_request("side", side, "ann"), "a2");
  DONE(releasing(
      with_part(commit_request("main", claim_room(f->store, 1, "main"), 1, "RKS\3"), 0, "p")));
  ask_as_format_1(old, claim, NULL, "held", "");
  DONE(releasing(
      with_part(commit_request("main", claim_room(f->store, 1, "main"), 1, "r3"), 0, NULL)));
  ask_as_format_1(old, claim, NULL, "done", "r3");
  PQfinish(old);
}

static void a_host_of_format_1_is_not_given_a_player_that_it_cannot_read(void **state) {
  fixture *f = *state;
  make_postgres_format_1(f);
  PGconn *old = PQconnectdb(f->location);
  ask_as_format_1(old, "\"op\":\"claim\",\"host\":\"09\",\"address\":\"\"", NULL, "done", "r1");
  f->store = open_another(f);
  uint64_t side = claim_room(f->store, 1, "side");
  assert_reads(f->store, admit_request("side", side, "ann"), "a1");
  DONE(with_player(commit_request("side", side, 1, NULL), "ann", "RKS\2", true));
  ask_as_format_1(old, "\"op\":\"admit\",\"player\":\"ann\"", NULL, "held", "");
  assert_reads(f->store, admit_request("side", side, "ann"), "RKS\2");
  PQfinish(old);
}

static void a_new_store_is_made_in_a_database_that_publishes_every_table(void **state) {
  fixture *f = *state;
  close_current(f);
  run_postgres_sql(&f->server,
                   "DROP SCHEMA roomkeep CASCADE; CREATE PUBLICATION everything FOR ALL TABLES");
  f->store = open_another(f);
  open_main(f);
  run_postgres_sql(
      &f->server,
      "DROP PUBLICATION everything; DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_class"
      " c WHERE relnamespace = 'roomkeep'::regnamespace AND relkind = 'r' AND NOT EXISTS"
      " (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)),"
      " 'a table has no primary key'; END $$");
}

int main(void) {
  const struct CMUnitTest sqlite[] = {
      TEST(a_reader_reads_format_1_and_leaves_it_so),
      TEST(a_kill_at_any_write_of_a_migration_loses_nothing),
  };
  const struct CMUnitTest postgres[] = {
      TEST(a_reader_reads_format_1_and_leaves_it_so),
      TEST(a_connection_lost_at_any_step_of_a_migration_leaves_format_1),
      TEST(a_host_of_format_1_plays_on_beside_one_that_migrates),
      TEST(a_host_of_format_1_is_not_given_a_player_that_it_cannot_read),
      TEST(a_new_store_is_made_in_a_database_that_publishes_every_table),
  };
  return cmocka_run_group_tests_name("SQLite", sqlite, start_sqlite, stop_fixture) +
         cmocka_run_group_tests_name("PostgreSQL", postgres, start_server, stop_fixture);
}
