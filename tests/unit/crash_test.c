/* The crash simulator. With no arguments it runs its quick share. `crash_test SEED COUNT` runs that
 * many seeds from SEED, of CRASHES_PER_SEED crashes each, and prints what happened. A third
 * argument, `postgres`, runs them on a PostgreSQL server of their own. */
#include "tests/support/bazaar_post.h"
#include "tests/support/simulator/simulator.h"
#include "tests/support/store_fixture.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { CRASHES_PER_SEED = 50, QUICK_SEEDS = 10, QUICK_POSTGRES_SEEDS = 4 };

static bool run_seeds(sim_def def, uint64_t count, sim_totals *totals, rk_error *error) {
  /* Of four seeds, one has rooms that are always in parts, one has parties, and one has satchels
   * and letters. With POST=1 in the environment, all have those. */
  bazaar *post = bazaar_load_with_post();
  bazaar *small = bazaar_load(NULL, NULL), *large = bazaar_load_large();
  bazaar *kinds = bazaar_load_with_kinds();
  def.crashes = CRASHES_PER_SEED;
  bool sound = true;
  for (; sound && count > 0; count--, def.seed++) {
    def.game = def.seed % 4 == 2 ? small : def.seed % 4 == 3 ? kinds : large;
    if (def.seed % 4 == 0 || def.protocol == SIM_LETTER_DELETED_ALONE || getenv("POST"))
      def.game = post;
    sound = sim_run(&def, totals, error);
  }
  bazaar_destroy(small);
  bazaar_destroy(large);
  bazaar_destroy(post);
  bazaar_destroy(kinds);
  return sound;
}

static void assert_sound(const char *postgres_url, uint64_t seeds) {
  sim_totals totals = {0};
  rk_error error;
  if (!run_seeds((sim_def){.postgres_url = postgres_url, .seed = 1}, seeds, &totals, &error))
    fail_msg("%s", error.message);
  assert_int_equal(totals.crashes, seeds * CRASHES_PER_SEED);
  /* A fault that never came would have proved nothing. */
  const uint64_t counts[] = {totals.freezes,
                             totals.hand_overs,
                             totals.outages,
                             totals.failed,
                             totals.stalled,
                             totals.answers_lost,
                             totals.landed_late,
                             totals.fenced,
                             totals.pauses,
                             totals.hops,
                             totals.drops,
                             totals.relays,
                             totals.pledges,
                             totals.resent,
                             totals.claims_rejected,
                             totals.admissions_rejected,
                             totals.commits_rejected,
                             totals.letters_delivered,
                             totals.parts_written,
                             totals.opened_from_parts,
                             totals.sent,
                             totals.arrivals,
                             totals.matches};
  for (size_t i = 0; i < RK_COUNT(counts); i++) assert_true(counts[i] > 0);
}

static void nothing_is_duplicated_or_lost_under_every_fault(void **state) {
  (void)state;
  assert_sound(NULL, QUICK_SEEDS);
}

static void nothing_is_duplicated_or_lost_on_postgres(void **state) {
  assert_sound(((fixture *)*state)->server.url, QUICK_POSTGRES_SEEDS);
}

static void a_seed_plays_the_same_every_time(void **state) {
  (void)state;
  sim_totals first = {0}, second = {0};
  rk_error error;
  assert_true(run_seeds((sim_def){.seed = 77}, 1, &first, &error));
  assert_true(run_seeds((sim_def){.seed = 77}, 1, &second, &error));
  assert_memory_equal(&first, &second, sizeof first);
}

static void assert_caught(sim_protocol protocol) {
  sim_totals totals = {0};
  rk_error error;
  assert_false(run_seeds((sim_def){.protocol = protocol, .seed = 1}, QUICK_SEEDS, &totals, &error));
  print_message("caught after %" PRIu64 " crashes: %s\n", totals.crashes, error.message);
  assert_memory_equal(error.message, "seed ", strlen("seed "));
  assert_true(strstr(error.message, "coins") || strstr(error.message, "pledge") ||
              strstr(error.message, "ledger") || strstr(error.message, "damaged") ||
              strstr(error.message, "fig") || strstr(error.message, "not made"));
}

static void saving_a_leaver_alone_is_caught(void **state) {
  (void)state;
  assert_caught(SIM_LEAVER_ALONE);
}

static void leaving_a_leaver_out_is_caught(void **state) {
  (void)state;
  assert_caught(SIM_LEAVER_LEFT_OUT);
}

static void ignoring_the_epoch_is_caught(void **state) {
  (void)state;
  assert_caught(SIM_EPOCH_IGNORED);
}

static void a_change_that_was_not_written_is_caught(void **state) {
  (void)state;
  assert_caught(SIM_CHANGE_UNWRITTEN);
}

static void releasing_a_party_without_its_room_is_caught(void **state) {
  (void)state;
  assert_caught(SIM_ROOM_UNMADE);
}

static void deleting_a_letter_outside_its_checkpoint_is_caught(void **state) {
  (void)state;
  assert_caught(SIM_LETTER_DELETED_ALONE);
}

static int run_long(uint64_t first, uint64_t count, bool postgres) {
  sim_totals totals = {0};
  rk_error error;
  void *server = NULL;
  if (postgres) start_server(&server);
  sim_def def = {.postgres_url = server ? ((fixture *)server)->server.url : NULL, .seed = first};
  bool sound = run_seeds(def, count, &totals, &error);
  if (server) stop_fixture(&server);
  if (!sound) {
    (void)fprintf(stderr, "%s\nRun it again with: build/tests/crash_test SEED 1%s\n", error.message,
                  postgres ? " postgres" : "");
    return 1;
  }
  const struct {
    const char *what;
    uint64_t count;
  } rows[] = {{"hosts killed with rooms open", totals.crashes},
              {"hosts frozen", totals.freezes},
              {"hand-overs", totals.hand_overs},
              {"outages of the store", totals.outages},
              {"requests failed", totals.failed},
              {"requests stalled", totals.stalled},
              {"requests landed with the answer lost", totals.answers_lost},
              {"requests landed after being given up", totals.landed_late},
              {"claims rejected", totals.claims_rejected},
              {"admissions rejected", totals.admissions_rejected},
              {"commits rejected", totals.commits_rejected},
              {"checkpoints", totals.checkpoints},
              {"checkpoints that added a part", totals.parts_written},
              {"checkpoints that replaced every part", totals.parts_replaced},
              {"rooms opened from parts", totals.opened_from_parts},
              {"rooms fenced", totals.fenced},
              {"rooms paused", totals.pauses},
              {"ticks", totals.ticks},
              {"joins", totals.joins},
              {"hops", totals.hops},
              {"drops", totals.drops},
              {"relays", totals.relays},
              {"players sent on", totals.sent},
              {"arrivals where they were sent", totals.arrivals},
              {"matches", totals.matches},
              {"rooms expired", totals.expired},
              {"durable commands answered", totals.pledges},
              {"durable commands resent", totals.resent},
              {"letters delivered", totals.letters_delivered},
              {"tries at a letter failed", totals.letters_failed},
              {"audits, none failed", totals.audits},
              {"simulated seconds", totals.simulated_ms / 1000}};
  for (size_t i = 0; i < RK_COUNT(rows); i++)
    printf("%10" PRIu64 " %s\n", rows[i].count, rows[i].what);
  return 0;
}

int main(int argc, char **argv) {
  bool postgres = argc == 4 && !strcmp(argv[3], "postgres");
  if (argc == 3 || postgres)
    return run_long(strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10), postgres);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nothing_is_duplicated_or_lost_under_every_fault),
      cmocka_unit_test_setup_teardown(nothing_is_duplicated_or_lost_on_postgres, start_server,
                                      stop_fixture),
      cmocka_unit_test(a_seed_plays_the_same_every_time),
      cmocka_unit_test(saving_a_leaver_alone_is_caught),
      cmocka_unit_test(leaving_a_leaver_out_is_caught),
      cmocka_unit_test(deleting_a_letter_outside_its_checkpoint_is_caught),
      cmocka_unit_test(ignoring_the_epoch_is_caught),
      cmocka_unit_test(releasing_a_party_without_its_room_is_caught),
      cmocka_unit_test(a_change_that_was_not_written_is_caught),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
