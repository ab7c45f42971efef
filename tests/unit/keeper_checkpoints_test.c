/* Checkpoints, durable commands, leases, hand-over, and a store that fails. */
#include "tests/support/keeper_rig.h"
#include "tests/support/stores.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static uint64_t tick_of(const rig *test, size_t host) {
  return rk_world_tick(rk_room_world(rk_keeper_find(test->hosts[host], "bazaar", "A")));
}

static void a_room_where_nothing_changes_writes_nothing(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  page_ask(ann, "look", 0);
  rig_wait(test, 1);
  size_t commits = test->commits;
  page_ask(ann, "look", 0);
  rig_wait(test, 60);
  assert_int_equal(test->commits, commits);
}

static void a_durable_command_is_answered_only_after_its_commit(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  test->state = RIG_STORE_SLOW;
  rig_wait(test, 1);
  page_send(ann, "pledge", 0);
  rig_wait(test, 1);
  assert_int_equal(ann->replies, 0);
  test->state = RIG_STORE_WELL;
  rig_pump(test);
  assert_int_equal(ann->replies, 1);
  assert_true(rig_audit(test).pledged[0] == 1);
}

static void a_durable_command_that_writes_nothing_is_answered_all_the_same(void **state) {
  rig *test = rig_create(state, "{\"commands\": {\"look\": {\"durable\": true}}}", NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  page_ask(ann, "look", 0);
  assert_int_equal(test->commits, 1);
  assert_true(page_look(ann, "coins") == 0);
  assert_int_equal(test->commits, 1);
}

static void a_resent_command_runs_once_across_a_drop_a_crash_and_a_move(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  assert_true(page_ask(ann, "pledge", 0).number == 1);
  page_drop(ann);
  assert_true(page_ask(rig_join(test, 0, "A", "ann"), "pledge", 0).number == 1);
  rig_restart(test, 0);
  assert_true(page_ask(rig_join(test, 0, "A", "ann"), "pledge", 0).number == 1);
  ann = rig_join(test, 1, "B", "ann");
  assert_true(page_ask(ann, "pledge", 0).number == 1);
  assert_true(page_ask(ann, "pledge", 0).number == 2);
}

static void a_new_session_numbers_its_commands_afresh(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  const uint64_t sessions[] = {1, 0, 0, 2, 3, 4, 5, 6};
  for (size_t i = 0; i < RK_COUNT(sessions); i++) {
    page *ann = rig_knock(test, 0, (rk_join){.room = "A", .player = "ann", .session = sessions[i]});
    rig_wait(test, 0.2);
    assert_true(page_ask(ann, "pledge", 0).number == (double)i + 1);
  }
}

static void a_commit_whose_answer_is_lost_is_repeated_until_it_is_known(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  test->state = RIG_STORE_MUTE;
  rk_link_leave(ann->link);
  rig_wait(test, 2);
  assert_true(test->commits > 2 && ann->link);
  test->state = RIG_STORE_WELL;
  rig_wait(test, 1.1);
  assert_int_equal(ann->closed, RK_CLOSE_LEFT);
  assert_true(page_look(rig_join(test, 1, "B", "ann"), "coins") == 1);
}

static void a_room_lets_go_of_a_player_whose_admission_it_never_heard_of(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ben = rig_join(test, 0, "A", "ben");
  test->state = RIG_STORE_MUTE;
  assert_int_equal(rig_join(test, 0, "A", "ann")->closed, RK_CLOSE_TRY_AGAIN);
  test->state = RIG_STORE_WELL;
  assert_non_null(rig_join(test, 1, "B", "ann")->link);
  assert_non_null(ben->link);
}

static void with_the_disk_full_rooms_pause_and_then_go_on_with_nothing_lost(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  test->state = RIG_STORE_FULL;
  page_pick(ann);
  assert_string_equal(rk_keeper_unready(test->hosts[0]), "the store is away");
  assert_int_equal(rig_join(test, 0, "A", "ben")->closed, RK_CLOSE_TRY_AGAIN);
  assert_int_equal(rig_join(test, 0, "B", "ben")->closed, RK_CLOSE_TRY_AGAIN);
  rig_wait(test, 8);
  assert_int_equal(rk_keeper_read_stats(test->hosts[0]).rooms_paused, 0);
  rig_wait(test, 2);
  assert_int_equal(rk_keeper_read_stats(test->hosts[0]).rooms_paused, 1);

  uint64_t tick = tick_of(test, 0);
  page_drop(ann);
  rig_wait(test, 60);
  ann = rig_join(test, 0, "A", "ann");
  assert_int_equal(tick_of(test, 0), tick);
  test->state = RIG_STORE_WELL;
  assert_true(page_look(ann, "carried") == 3);
  assert_null(rk_keeper_unready(test->hosts[0]));
  assert_says(rk_buffer_text(&test->log), "the store is back");
}

static bool note_time(void *saved_ms, const rk_store_entry *entry, rk_error *error) {
  (void)error;
  *(uint64_t *)saved_ms = entry->saved_ms;
  return true;
}

static void assert_ann_was_saved_since(rig *test, uint64_t since_us) {
  uint64_t saved_ms = 0;
  rk_error error;
  assert_true(rk_store_scan(test->store, (rk_store_filter){"bazaar", "ann", RK_STORE_PLAYER},
                            note_time, &saved_ms, &error));
  assert_true(saved_ms >= since_us / 1000);
}

static void a_player_whom_a_room_lets_go_is_written_though_unchanged(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  for (int handing_over = 0; handing_over < 2; handing_over++) {
    page *ann = rig_join(test, 0, "A", "ann");
    rig_wait(test, 5);
    uint64_t since_us = test->now_us;
    if (handing_over)
      rk_keeper_drain(test->hosts[0], test->now_us);
    else
      rk_link_leave(ann->link);
    rig_wait(test, 1);
    assert_ann_was_saved_since(test, since_us);
  }
}

static void reject(rig *test, const char *room, rk_store_op op) {
  test->rejected_room = room;
  test->rejected_op = op;
}

static void assert_store_never_away(rig *test) {
  assert_null(strstr(rk_buffer_text(&test->log), "the store is away"));
  assert_null(rk_keeper_unready(test->hosts[0]));
}

static void a_rejected_commit_closes_its_room_and_frees_its_players(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann"), *ben = rig_join(test, 0, "B", "ben");
  page_ask(ann, "pledge", 0);
  reject(test, "A", RK_STORE_COMMIT);
  page_send(ann, "pledge", 0);
  rig_wait(test, 0.2);
  assert_true(ann->closed == RK_CLOSE_TRY_AGAIN && ann->replies == 1);
  assert_null(rk_keeper_find(test->hosts[0], "bazaar", "A"));
  assert_says(rk_buffer_text(&test->log),
              "room \"bazaar/A\" cannot be saved, and returns to its last checkpoint: the store");

  uint64_t closed_us = test->now_us;
  assert_true(page_look(rig_join(test, 1, "C", "ann"), "pledged") == 1);
  assert_true(test->now_us - closed_us < 1000000); /* No wait for a lease. */
  rig_wait(test, 20);
  assert_true(page_ask(ben, "pledge", 0).number == 1);
  assert_store_never_away(test);
  rig_audit(test);
}

static void a_rejected_hand_over_does_not_hold_up_a_stop(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page_pick(rig_join(test, 0, "A", "ann"));
  rig_wait(test, 1);
  reject(test, "A", RK_STORE_COMMIT);
  rk_keeper_drain(test->hosts[0], test->now_us);
  rig_pump(test);
  assert_null(rk_keeper_room_at(test->hosts[0], 0));
  reject(test, NULL, 0);
  assert_true(page_look(rig_join(test, 1, "A", "ann"), "recovery") == 3);
}

static void a_commit_that_is_rejected_after_an_outage_ends_the_outage(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  test->state = RIG_STORE_FULL;
  page_pick(ann);
  assert_non_null(rk_keeper_unready(test->hosts[0]));
  test->state = RIG_STORE_WELL;
  reject(test, "A", RK_STORE_COMMIT);
  rig_wait(test, 2);
  assert_null(rk_keeper_unready(test->hosts[0]));
}

static void a_rejected_claim_or_admission_turns_away_only_those_who_asked(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ben = rig_join(test, 0, "B", "ben");
  reject(test, "A", RK_STORE_CLAIM);
  assert_int_equal(rig_join(test, 0, "A", "ann")->closed, RK_CLOSE_DAMAGED);
  assert_null(rk_keeper_find(test->hosts[0], "bazaar", "A"));
  reject(test, "B", RK_STORE_ADMIT);
  assert_int_equal(rig_join(test, 0, "B", "ann")->closed, RK_CLOSE_DAMAGED);
  assert_says(rk_buffer_text(&test->log), "player \"ann\" cannot join: the store rejected it");
  assert_true(page_ask(ben, "pledge", 0).number == 1);
  assert_non_null(rig_join(test, 0, "A", "ann")->link);
  assert_int_equal(rk_keeper_read_stats(test->hosts[0]).store_rejections, 2);
  assert_store_never_away(test);
}

static void a_store_that_never_answers_is_away_too(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  rig_join(test, 0, "A", "ann");
  test->state = RIG_STORE_SLOW;
  rig_wait(test, 12);
  assert_non_null(rk_keeper_unready(test->hosts[0]));
  assert_int_equal(rk_keeper_read_stats(test->hosts[0]).rooms_paused, 1);
}

static void play_goes_on_through_a_restart_of_the_database(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  uint64_t tick = tick_of(test, 0), started_us = test->now_us;
  test->state = RIG_STORE_AWAY;
  page_pick(ann);
  rig_wait(test, 7);
  test->state = RIG_STORE_WELL;
  rig_wait(test, 5);
  assert_int_equal(tick_of(test, 0) - tick, (test->now_us - started_us) / 100000);
  assert_true(page_look(ann, "carried") == 3);
}

static void a_room_on_another_host_is_relayed_to_until_its_lease_runs_out(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page_pick(rig_join(test, 0, "A", "ann"));
  rig_wait(test, 30);
  test->frozen[0] = true;
  rig_wait(test, 3.5);
  assert_string_equal(rig_join(test, 1, "A", "ann")->relayed, "host-0");
  rig_wait(test, 1.5);
  assert_true(page_look(rig_join(test, 1, "A", "ann"), "recovery") == 3);
}

static void a_frozen_host_that_wakes_commits_nothing_and_sends_its_players_on(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *stale = rig_join(test, 0, "A", "ann");
  page_ask(stale, "pledge", 0);
  page_send(stale, "pledge", 0);
  test->frozen[0] = true;
  rig_wait(test, 6);
  /* Taking one of its players fences the room, as taking the room itself would. */
  rig_join(test, 1, "B", "ann");
  test->frozen[0] = false;
  rig_wait(test, 1);
  assert_int_equal(stale->closed, RK_CLOSE_TRY_AGAIN);
  assert_int_equal(stale->replies, 1);
  assert_true(rig_audit(test).pledged[0] == 1);
  assert_null(rk_keeper_room_at(test->hosts[0], 0));
}

static void hand_over(rig *test, size_t host) {
  rk_keeper_drain(test->hosts[host], test->now_us);
  assert_int_equal(rig_join(test, host, "B", "zed")->closed, RK_CLOSE_RESTARTING);
  rig_pump(test);
  assert_null(rk_keeper_room_at(test->hosts[host], 0));
  rig_restart(test, host);
}

static void hand_overs_in_a_row_keep_each_seat_place_and_stack(void **state) {
  rig *test = rig_create(state, "{\"room\": {\"maxPlayers\": 2, \"reconnectSeconds\": 30}}", NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  rig_join(test, 0, "A", "ben");
  page_pick(ann);
  hand_over(test, 0);
  assert_int_equal(ann->closed, RK_CLOSE_RESTARTING);
  assert_int_equal(rig_join(test, 1, "A", "cat")->closed, RK_CLOSE_ROOM_FULL);
  assert_non_null(rig_join(test, 1, "A", "ben")->link);
  hand_over(test, 1);
  ann = rig_join(test, 0, "A", "ann");
  assert_true(page_look(ann, "carried") == 3 && page_look(ann, "x") == 5);
  rig_audit(test);
}

static void for_one_who_misses_a_hand_over_it_was_a_drop(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page_pick(rig_join(test, 0, "A", "ann"));
  hand_over(test, 0);
  page *ben = rig_join(test, 1, "A", "ben");
  rig_wait(test, 11);
  assert_true(page_look(ben, "recovery") == 3);
}

static void a_stack_whose_carrier_is_gone_after_a_hand_over_goes_to_recovery(void **state) {
  rig *test = rig_create(state, NULL,
                         "game.command('tip', function(world, her) "
                         "  world:addCargo(her, { cargo = 'fig' }) end) "
                         "game.command('respawn', function(world, her) "
                         "  world:remove(her, 'carrier') end) "
                         "game.command('look', function(world) "
                         "  return { recovery = world:countCargo(world) } end)");
  page_ask(rig_join(test, 0, "A", "ann"), "tip", 0);
  hand_over(test, 0);
  page *elsewhere = rig_join(test, 0, "B", "ann");
  elsewhere->commands = 1; /* Her session goes on, and so does its numbering. */
  page_ask(elsewhere, "respawn", 0);
  assert_true(page_look(rig_join(test, 0, "A", "ann"), "recovery") == 1);
}

static void a_world_that_is_not_saved_outlives_a_hand_over_and_no_crash(void **state) {
  rig *test = rig_create(state, "{\"room\": {\"saveWorld\": false}}", NULL);
  page_pick(rig_join(test, 0, "A", "ann"));
  hand_over(test, 0);
  page *ann = rig_join(test, 0, "A", "ann");
  assert_true(page_look(ann, "carried") == 3);
  page_ask(ann, "pledge", 0);
  rig_restart(test, 0);
  ann = rig_join(test, 0, "A", "ann");
  assert_true(page_look(ann, "carried") == 0 && page_look(ann, "recovery") == 0);
  assert_true(page_look(ann, "pledged") == 1);
}

static void a_new_game_takes_its_rooms_over_and_the_old_one_retires(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  page_pick(ann);
  rk_keeper_serve(test->hosts[0], rig_load(test, "{\"room\": {\"maxPlayers\": 1}}", NULL));
  assert_int_equal(test->retired, 0);
  rig_pump(test);
  assert_int_equal(test->retired, 1);
  assert_int_equal(ann->closed, RK_CLOSE_RESTARTING);
  assert_true(page_look(rig_join(test, 0, "A", "ann"), "carried") == 3);
  assert_int_equal(rig_join(test, 0, "A", "ben")->closed, RK_CLOSE_ROOM_FULL);
}

static void new_rules_reach_a_room_with_its_players_still_in(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  rk_edition edition = test->games[0]->edition;
  rk_script_def def = {.game = edition.game};
  rk_map_set(&def.sources, "rules.lua", rk_literal("game.command('tip', function() return 7 end)"));
  rk_script_problem problem;
  rk_script *script = rk_script_create(&def, &problem);
  edition.rules = rk_script_rules(script);
  rk_keeper_serve(test->hosts[0], &edition);
  assert_int_equal(test->retired, 1);
  assert_true(page_ask(ann, "tip", 0).number == 7);
  rig_restart(test, 0);
  rk_script_destroy(script);
  rk_release(def.sources);
}

static void store_directly(rig *test, const char *room_record, const char *player_record) {
  rk_store_request steps[] = {claim_request(99, "A"), admit_request("A", 1, "ann"),
                              commit_request("A", 1, 1, room_record)};
  add_player(&steps[2], "ann", player_record, true);
  steps[2].release = true;
  for (size_t i = 0; i < RK_COUNT(steps); i++) {
    RK_STORE_SET(steps[i].game, "bazaar");
    assert_int_equal(status_of(test->store, steps[i]), RK_STORE_DONE);
  }
}

static void a_damaged_room_is_refused_loudly_and_left_as_it_is(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  store_directly(test, "rubbish", "");
  for (size_t host = 0; host < RIG_HOSTS; host++)
    assert_int_equal(rig_join(test, host, "A", "ann")->closed, RK_CLOSE_DAMAGED);
  rig_wait(test, 10);
  assert_says(rk_buffer_text(&test->log), "room \"bazaar/A\" cannot be opened");
  assert_stored(test->store, "room A=rubbish; ");
}

static bool assert_rubbish(void *context, const rk_store_entry *entry, rk_error *error) {
  (void)error;
  assert_int_equal(entry->size, strlen("rubbish"));
  return *(bool *)context = true;
}

static void a_damaged_player_is_refused_and_the_room_plays_on(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  store_directly(test, "", "rubbish");
  page *ben = rig_join(test, 0, "A", "ben");
  assert_int_equal(rig_join(test, 0, "A", "ann")->closed, RK_CLOSE_DAMAGED);
  assert_true(page_ask(ben, "pledge", 0).number == 1);
  assert_says(rk_buffer_text(&test->log), "player \"ann\" cannot join");
  bool found = false;
  rk_error error;
  rk_store_scan(test->store, (rk_store_filter){"bazaar", "ann", RK_STORE_PLAYER}, assert_rubbish,
                &found, &error);
  assert_true(found);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_room_where_nothing_changes_writes_nothing),
      RIG_TEST(a_durable_command_is_answered_only_after_its_commit),
      RIG_TEST(a_durable_command_that_writes_nothing_is_answered_all_the_same),
      RIG_TEST(a_resent_command_runs_once_across_a_drop_a_crash_and_a_move),
      RIG_TEST(a_new_session_numbers_its_commands_afresh),
      RIG_TEST(a_commit_whose_answer_is_lost_is_repeated_until_it_is_known),
      RIG_TEST(a_room_lets_go_of_a_player_whose_admission_it_never_heard_of),
      RIG_TEST(with_the_disk_full_rooms_pause_and_then_go_on_with_nothing_lost),
      RIG_TEST(a_player_whom_a_room_lets_go_is_written_though_unchanged),
      RIG_TEST(a_rejected_commit_closes_its_room_and_frees_its_players),
      RIG_TEST(a_rejected_hand_over_does_not_hold_up_a_stop),
      RIG_TEST(a_commit_that_is_rejected_after_an_outage_ends_the_outage),
      RIG_TEST(a_rejected_claim_or_admission_turns_away_only_those_who_asked),
      RIG_TEST(a_store_that_never_answers_is_away_too),
      RIG_TEST(play_goes_on_through_a_restart_of_the_database),
      RIG_TEST(a_room_on_another_host_is_relayed_to_until_its_lease_runs_out),
      RIG_TEST(a_frozen_host_that_wakes_commits_nothing_and_sends_its_players_on),
      RIG_TEST(hand_overs_in_a_row_keep_each_seat_place_and_stack),
      RIG_TEST(for_one_who_misses_a_hand_over_it_was_a_drop),
      RIG_TEST(a_stack_whose_carrier_is_gone_after_a_hand_over_goes_to_recovery),
      RIG_TEST(a_world_that_is_not_saved_outlives_a_hand_over_and_no_crash),
      RIG_TEST(a_new_game_takes_its_rooms_over_and_the_old_one_retires),
      RIG_TEST(new_rules_reach_a_room_with_its_players_still_in),
      RIG_TEST(a_damaged_room_is_refused_loudly_and_left_as_it_is),
      RIG_TEST(a_damaged_player_is_refused_and_the_room_plays_on),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
