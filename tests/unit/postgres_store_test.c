/* What only PostgreSQL can show: restarts, locks, and hosts that race. */
#include "tests/support/store_fixture.h"

#include <libpq-fe.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void nothing_in_play_is_erased_or_restored_over(void **state) {
  fixture *f = *state;
  rk_error error;
  uint64_t epoch = open_main(f);
  rk_store_filter ann = {.game = "yard", .id = "ann", .kind = RK_STORE_PLAYER};
  assert_false(rk_store_erase(f->store, ann, &error));
  assert_says(error.message, "in play");
  assert_false(rk_store_erase(f->store, (rk_store_filter){"yard", "main"}, &error));
  rk_store *empty = open_store(&(rk_store_def){0});
  assert_false(rk_store_copy(&(rk_store_copy_def){empty, f->store, true}, &error));
  assert_says(error.message, "Stop every host");
  rk_store_close(empty);
  pass_time(f, TEST_LEASE_MS);
  assert_true(rk_store_erase(f->store, ann, &error));
  FENCED(with_player(commit_request("main", epoch, 2, NULL), "ann", "back again", false));
}

static void after_a_database_restart_rooms_go_on_and_none_is_taken_at_once(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  stop_postgres(&f->server, SIGQUIT);
  rk_store_result result = ask_store(f->store, commit_request("main", epoch, 2, "r2"));
  assert_int_equal(result.status, RK_STORE_AWAY);
  assert_says(result.problem, "Check that PostgreSQL is running");
  rk_store_result_free(&result);
  start_postgres(&f->server);
  pass_time(f, TEST_LEASE_MS);
  HELD(claim_request(2, "main"));
  rk_store *newcomer = open_another(f);
  assert_int_equal(status_of(newcomer, claim_request(3, "main")), RK_STORE_HELD);
  rk_store_close(newcomer);
  DONE(commit_request("main", epoch, 2, "r2"));
  stop_postgres(&f->server, SIGINT);
  start_postgres(&f->server);
  DONE(commit_request("main", epoch, 3, "r3"));
}

static void a_locked_room_keeps_nobody_waiting_for_long(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  pass_time(f, TEST_LEASE_MS);
  PGconn *other = PQconnectdb(f->location);
  PQclear(PQexec(other, "BEGIN; SELECT FROM roomkeep.leases FOR UPDATE"));
  rk_store_result result = ask_store(f->store, eagerly(claim_request(2, "main")));
  assert_int_equal(result.status, RK_STORE_HELD);
  assert_int_equal(result.holder.host.id, 0);
  rk_store *hasty = open_store(&(rk_store_def){.location = f->location, .stall_ms = 50});
  assert_int_equal(status_of(hasty, commit_request("main", epoch, 2, "r2")), RK_STORE_AWAY);
  rk_store_close(hasty);
  PQfinish(other);
  DONE(commit_request("main", epoch, 2, "r2"));
}

static void a_host_that_never_reads_its_answer_holds_no_lock(void **state) {
  fixture *f = *state;
  rk_store_request commit = releasing(commit_request("main", open_main(f), 2, NULL));
  memset(rk_buffer_extend(&commit.record, 8000000), 'x', 8000000); /* More than a socket holds. */
  DONE(commit);
  PGconn *frozen = PQconnectdb(f->location);
  const char *batch = "{\"stall_ms\": 0, \"requests\": [{\"op\": \"claim\", \"game\": \"yard\","
                      " \"room\": \"main\", \"host\": \"9\", \"address\": \"\", \"lease_ms\": 0}]}";
  assert_true(
      PQsendQueryParams(frozen, "CALL roomkeep.run($1, NULL)", 1, NULL, &batch, NULL, NULL, 1));
  run_postgres_sql(
      &f->server,
      "SET statement_timeout = '120s'; DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM"
      " roomkeep.leases WHERE host = '9') LOOP PERFORM pg_sleep(0.01); END LOOP; END $$");
  pass_time(f, TEST_LEASE_MS);
  DONE(eagerly(claim_request(2, "main")));
  PQfinish(frozen);
}

static void a_request_that_the_database_rejects_spoils_no_other(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  rk_store_request batch[] = {admit_request("main", epoch, "not UTF-8: \xff"),
                              commit_request("main", epoch, 2, "r2")};
  rk_store_result results[2];
  rk_store_run(f->store, batch, results, 2);
  assert_int_equal(results[0].status, RK_STORE_REJECTED);
  assert_int_equal(results[1].status, RK_STORE_DONE);
  rk_store_result_free(&results[0]);
  rk_store_request_free(&batch[1]);
}

static void an_error_is_the_requests_fault_or_the_servers_by_its_code(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  const struct {
    const char *condition;
    rk_store_status status;
  } errors[] = {{"check_violation", RK_STORE_REJECTED},
                {"string_data_right_truncation", RK_STORE_REJECTED},
                {"program_limit_exceeded", RK_STORE_REJECTED},
                {"data_corrupted", RK_STORE_REJECTED},
                {"U0001", RK_STORE_REJECTED},
                {"disk_full", RK_STORE_AWAY},
                {"out_of_memory", RK_STORE_AWAY},
                {"io_error", RK_STORE_AWAY},
                {"deadlock_detected", RK_STORE_AWAY},
                {"query_canceled", RK_STORE_AWAY},
                {"lock_not_available", RK_STORE_AWAY},
                {"insufficient_privilege", RK_STORE_AWAY},
                {"read_only_sql_transaction", RK_STORE_AWAY}};
  run_postgres_sql(&f->server,
                   "CREATE FUNCTION roomkeep.raise() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                   " RAISE 'no' USING ERRCODE = convert_from(NEW.record, 'UTF8'); END $$;"
                   "CREATE TRIGGER raise BEFORE INSERT ON roomkeep.rooms"
                   " FOR EACH ROW EXECUTE FUNCTION roomkeep.raise()");
  for (size_t i = 0; i < RK_COUNT(errors); i++) {
    rk_store_result result =
        ask_store(f->store, commit_request("main", epoch, 2, errors[i].condition));
    assert_int_equal(result.status, errors[i].status);
    assert_says(result.problem, ": no.");
    rk_store_result_free(&result);
  }
}

static void epochs_rise_though_the_sequence_is_left_behind(void **state) {
  fixture *f = *state;
  claim_room(f->store, 1, "side");
  uint64_t last = open_main(f);
  const char *const moves[] = {
      "ALTER SEQUENCE roomkeep.epochs RESTART", "ALTER SEQUENCE roomkeep.epochs RESTART 2",
      "ALTER SEQUENCE roomkeep.epochs RESTART; DELETE FROM roomkeep.leases",
      "ALTER SEQUENCE roomkeep.epochs RESTART 2; DELETE FROM roomkeep.leases"};
  for (size_t i = 0; i < RK_COUNT(moves); i++) {
    run_postgres_sql(&f->server, moves[i]);
    uint64_t epoch = claim_room(f->store, 1, "main");
    assert_true(epoch > last);
    DONE(releasing(commit_request("main", epoch, 1, "r2")));
    last = epoch;
  }
}

static void pruning_spares_what_a_claim_or_an_admission_has_yet_to_commit(void **state) {
  fixture *f = *state;
  DONE(releasing(commit_request("main", open_main(f), 2, NULL)));
  run_postgres_sql(&f->server, "UPDATE roomkeep.rooms SET saved_ms = 1;"
                               "UPDATE roomkeep.players SET saved_ms = 1");
  PGconn *host = PQconnectdb(f->location);
  PQclear(PQexec(host,
                 "BEGIN; SELECT roomkeep.admit(request || answer || '{\"player\": \"ann\"}') FROM"
                 " (SELECT jsonb_build_object('game', 'yard', 'room', 'main', 'host', '9',"
                 " 'address', '', 'lease_ms', 0) request) r, roomkeep.claim(request)"));
  assert_string_equal(PQerrorMessage(host), "");
  rk_store_stale stale[] = {{RK_STORE_ROOM, "yard", "main", 1},
                            {RK_STORE_PLAYER, "yard", "ann", 1}};
  rk_error error;
  assert_true(rk_store_prune(f->store, stale, 2, false, &error));
  assert_stored(f->store, "room main=r1; player ann=a1; ");
  PQclear(PQexec(host, "ROLLBACK"));
  PQfinish(host);
  assert_true(rk_store_prune(f->store, stale, 2, false, &error));
  assert_stored(f->store, "");
}

/* Each row of 1,000 bytes counts for 1,124, and these are too many to read them all. */
static void a_large_store_is_measured_by_a_sample(void **state) {
  fixture *f = *state;
  run_postgres_sql(&f->server, "INSERT INTO roomkeep.players SELECT 'yard', n::text, 0,"
                               " repeat('x', 1000)::bytea FROM generate_series(100000, 129999) n");
  rk_store_result result = ask_store(f->store, renew_request(0, 0));
  assert_in_range(result.bytes, 30000 * 1124 * 0.95, 30000 * 1124 * 1.05);
  rk_store_result_free(&result);
}

static void a_host_whose_database_turns_read_only_is_away_until_it_can_write(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  run_postgres_sql(&f->server, "ALTER ROLE roomkeep SET default_transaction_read_only = on");
  stop_postgres(&f->server, SIGINT);
  start_postgres(&f->server);
  rk_store_result result = ask_store(f->store, (rk_store_request){.op = RK_STORE_RENEW});
  run_postgres_sql(&f->server, "BEGIN READ WRITE; ALTER ROLE roomkeep RESET ALL; COMMIT");
  assert_int_equal(result.status, RK_STORE_AWAY);
  assert_says(result.problem, "Point --store at the primary");
  rk_store_result_free(&result);
  DONE(commit_request("main", epoch, 2, "r2"));
}

enum { RACERS = 4, RACE_ROUNDS = 120, RACE_ROOMS = 3, RACE_PLAYERS = 3 };

typedef struct racing_host {
  rk_store *store;
  uint64_t host;
  long sales, failures;
} racing_host;

static long number_in(rk_store_result *result) {
  return strtol(rk_buffer_text(&result->record), NULL, 10);
}

/* Leases of no length, so that rooms and players are forever stolen in mid-sale. */
static void *sell_against_the_others(void *context) {
  racing_host *racer = context;
  unsigned seed = (unsigned)racer->host;
  for (int round = 0; round < RACE_ROUNDS; round++) {
    char room[2] = {(char)('a' + rand_r(&seed) % RACE_ROOMS)};
    char player[2] = {(char)('p' + rand_r(&seed) % RACE_PLAYERS)}, till[24], purse[24];
    rk_store_request request = claim_request(racer->host, room);
    request.lease_ms = 0;
    rk_store_result claim = ask_store(racer->store, request);
    rk_store_result admit =
        ask_store(racer->store, eagerly(admit_request(room, claim.epoch, player)));
    snprintf(till, sizeof till, "%ld", number_in(&claim) - 1);
    snprintf(purse, sizeof purse, "%ld", number_in(&admit) + 1);
    rk_store_status sale = RK_STORE_FENCED;
    if (admit.status == RK_STORE_DONE)
      sale = status_of(racer->store, eagerly(with_player(commit_request(room, claim.epoch, 1, till),
                                                         player, purse, round % 2)));
    racer->sales += sale == RK_STORE_DONE;
    racer->failures += claim.problem || admit.problem || sale == RK_STORE_AWAY;
    rk_store_result_free(&claim);
    rk_store_result_free(&admit);
  }
  return NULL;
}

static bool add_up(void *sums, const rk_store_entry *entry, rk_error *error) {
  (void)error;
  ((long *)sums)[entry->kind] += strtol((const char *)entry->bytes, NULL, 10);
  return true;
}

static void hosts_that_race_for_rooms_and_players_lose_no_sale(void **state) {
  fixture *f = *state;
  run_postgres_sql(&f->server,
                   "ALTER ROLE roomkeep SET default_transaction_isolation = 'repeatable read'");
  racing_host racers[RACERS];
  pthread_t threads[RACERS];
  for (size_t i = 0; i < RACERS; i++) racers[i] = (racing_host){open_another(f), i + 1};
  for (size_t i = 0; i < RACERS; i++)
    pthread_create(&threads[i], NULL, sell_against_the_others, &racers[i]);
  long sales = 0, failures = 0, sums[2] = {0};
  for (size_t i = 0; i < RACERS; i++) {
    pthread_join(threads[i], NULL);
    rk_store_close(racers[i].store);
    sales += racers[i].sales;
    failures += racers[i].failures;
  }
  run_postgres_sql(&f->server, "ALTER ROLE roomkeep RESET ALL");
  rk_error error;
  assert_true(rk_store_scan(f->store, (rk_store_filter){0}, add_up, sums, &error));
  assert_int_equal(failures, 0);
  assert_true(sales > 0);
  assert_int_equal(sums[RK_STORE_PLAYER], sales);
  assert_int_equal(sums[RK_STORE_ROOM], -sales);
}

static void a_newer_or_foreign_schema_is_refused(void **state) {
  fixture *f = *state;
  rk_store_def def = {.location = f->location};
  run_postgres_sql(&f->server, "UPDATE roomkeep.version SET version = 999");
  assert_open_fails(&def, "a newer Roomkeep wrote it (store version 999");
  run_postgres_sql(&f->server, "DROP SCHEMA roomkeep CASCADE; CREATE SCHEMA roomkeep;"
                               "CREATE TABLE roomkeep.invoices ()");
  assert_open_fails(&def, "another program's tables");
  run_postgres_sql(&f->server, "DROP SCHEMA roomkeep CASCADE");
  def.access = RK_STORE_READ;
  assert_open_fails(&def, "holds no Roomkeep store");
}

static void no_message_repeats_a_password(void **state) {
  fixture *f = *state;
  const char *forms[] = {
      "postgres://ann:hunter2@/db?host=%s",     "postgres:///db?password=hunter2&host=%s",
      "postgres://ann:hunter2%%zz@/db?host=%s", "postgres://ann:a@hunter2@/db?host=%s",
      "postgres://ann:1/hunter2@/db?host=%s",   "mysql://ann:hunter2@%s",
      "postgres://ann:hunter2/db?host=%s",      "postgres://ann:1/a?hunter2=b@/db?host=%s"};
  for (size_t i = 0; i < RK_COUNT(forms); i++) {
    char url[400];
    rk_error error;
    snprintf(url, sizeof url, forms[i], f->folder.path);
    assert_null(rk_store_open(&(rk_store_def){.location = url}, &error));
    assert_null(strstr(error.message, "hunter2"));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(nothing_in_play_is_erased_or_restored_over),
      TEST(after_a_database_restart_rooms_go_on_and_none_is_taken_at_once),
      TEST(a_locked_room_keeps_nobody_waiting_for_long),
      TEST(a_host_that_never_reads_its_answer_holds_no_lock),
      TEST(a_request_that_the_database_rejects_spoils_no_other),
      TEST(an_error_is_the_requests_fault_or_the_servers_by_its_code),
      TEST(epochs_rise_though_the_sequence_is_left_behind),
      TEST(pruning_spares_what_a_claim_or_an_admission_has_yet_to_commit),
      TEST(a_large_store_is_measured_by_a_sample),
      TEST(a_host_whose_database_turns_read_only_is_away_until_it_can_write),
      TEST(hosts_that_race_for_rooms_and_players_lose_no_sale),
      TEST(a_newer_or_foreign_schema_is_refused),
      TEST(no_message_repeats_a_password),
  };
  return cmocka_run_group_tests(tests, start_server, stop_fixture);
}
