/* Joins, drops, leaves and moves, and the races between them. */
#include "tests/support/keeper_rig.h"
#include "tests/support/stores.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static void joins_at_one_moment_fill_the_seats_exactly_and_make_one_room(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  for (int i = 0; i < 10; i++)
    rig_knock(test, 0, (rk_join){.room = "A", .player = (char[]){(char)('a' + i), 0}});
  rig_wait(test, 0.2);
  for (int i = 0; i < 10; i++)
    assert_int_equal(test->pages[i].closed, i < 4 ? 0 : RK_CLOSE_ROOM_FULL);
  assert_int_equal(rig_count_events(test, "player.joined"), 4);
  assert_int_equal(rig_count_events(test, "room.opened"), 1);
}

static void a_join_is_refused_by_name(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  const struct {
    rk_join join;
    rk_close code;
  } cases[] = {{{"chess", "A", "ann"}, RK_CLOSE_NO_SUCH_GAME},
               {{"bazaar", "a/b", "ann"}, RK_CLOSE_BAD_MESSAGE},
               {{"bazaar", "A", ""}, RK_CLOSE_BAD_TOKEN}};
  for (size_t i = 0; i < RK_COUNT(cases); i++) {
    const page *ann = rig_knock(test, 0, cases[i].join);
    assert_null(ann->link);
    assert_int_equal(ann->closed, cases[i].code);
  }
}

static void a_dropped_player_keeps_her_character_for_the_grace_and_no_longer(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  rk_id character = rk_link_character(ann->link);
  page_pick(ann);
  page_drop(ann);
  rig_wait(test, 0.9);
  ann = rig_join(test, 0, "A", "ann");
  assert_int_equal(rk_link_character(ann->link), character);
  assert_true(page_look(ann, "carried") == 0 && page_look(ann, "recovery") == 3);
  page_drop(ann);
  rig_wait(test, 1);
  assert_int_equal(rig_count_events(test, "player.left"), 0);
  rig_wait(test, 0.1);
  assert_int_equal(rig_count_events(test, "player.left"), 1);
}

static void a_second_connection_takes_the_character_and_is_no_drop(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *first = rig_join(test, 0, "A", "ann");
  page_pick(first);
  page *second = rig_join(test, 0, "A", "ann");
  assert_int_equal(first->closed, RK_CLOSE_REPLACED);
  assert_true(page_look(second, "carried") == 3);
  assert_int_equal(rig_count_events(test, "player.dropped"), 0);
}

static void a_tab_that_was_offline_does_not_take_her_back_from_a_newer_one(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *newer = rig_join(test, 0, "A", "ann");
  for (const char *room = "AB"; *room; room++) {
    rk_join join = {.room = (char[]){*room, 0}, .player = "ann", .session = 2, .resume = true};
    page *older = rig_knock(test, 0, join);
    rig_wait(test, 0.5);
    assert_int_equal(older->closed, RK_CLOSE_REPLACED);
  }
  assert_non_null(newer->link);
}

static void a_relay_that_stops_for_a_deploy_costs_her_no_stack(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  page_pick(ann);
  rk_link_suspend(ann->link);
  rig_wait(test, 5);
  ann = rig_join(test, 0, "A", "ann");
  assert_true(page_look(ann, "carried") == 3);
  rk_link_suspend(ann->link);
  rig_wait(test, 10.2);
  assert_int_equal(rig_count_events(test, "player.dropped"), 1);
}

static void a_leave_is_answered_after_her_commands_and_its_commit(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  test->state = RIG_STORE_SLOW;
  page_send(ann, "pledge", 0);
  rk_link_leave(ann->link);
  rig_wait(test, 1);
  assert_non_null(ann->link);
  test->state = RIG_STORE_WELL;
  rig_wait(test, 0.2);
  assert_int_equal(ann->replies, 1);
  assert_int_equal(ann->closed, RK_CLOSE_LEFT);
  assert_true(rig_audit(test).pledged[0] == 1);
}

static void a_join_that_races_her_own_leave_gets_what_it_saved(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  test->state = RIG_STORE_SLOW;
  rk_link_leave(ann->link);
  rig_wait(test, 0.2);
  page *again = rig_knock(test, 0, (rk_join){.room = "A", .player = "ann"});
  test->state = RIG_STORE_WELL;
  rig_wait(test, 0.2);
  assert_true(page_look(again, "coins") == 1);
}

static void joining_another_room_makes_her_leave_the_first_on_any_host(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *first = rig_join(test, 0, "A", "ann");
  page *second = rig_join(test, 0, "B", "ann");
  uint64_t asked_us = test->now_us;
  page *third = rig_join(test, 1, "C", "ann");
  assert_in_range(test->now_us - asked_us, 0, 1400000);
  assert_int_equal(first->closed, RK_CLOSE_REPLACED);
  assert_int_equal(second->closed, RK_CLOSE_REPLACED);
  assert_true(page_look(third, "coins") == 2);
  rig_audit(test);
}

static void a_full_room_leaves_her_where_she_was(void **state) {
  rig *test = rig_create(state, "{\"room\": {\"maxPlayers\": 1}}", NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  rig_join(test, 0, "B", "ben");
  assert_int_equal(rig_join(test, 0, "B", "ann")->closed, RK_CLOSE_ROOM_FULL);
  assert_non_null(ann->link);
}

static void an_empty_room_closes_and_reopens_knowing_how_long_it_was_away(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  page_pick(ann);
  rk_link_leave(ann->link);
  while (rk_keeper_find(test->hosts[0], "bazaar", "A")) rig_wait(test, 0.01);
  rig_wait(test, 30);
  page *ben = rig_join(test, 1, "A", "ben");
  assert_true(page_look(ben, "recovery") == 3);
  assert_true(page_look(ben, "secondsAway") == 30);
}

static void a_join_that_races_a_close_gets_the_saved_room(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  page_pick(ann);
  rk_room_close(rk_keeper_find(test->hosts[0], "bazaar", "A"));
  page *ben = rig_join(test, 0, "A", "ben");
  assert_int_equal(ann->closed, RK_CLOSE_KICKED);
  assert_true(page_look(ben, "recovery") == 3);
}

static void a_kicked_player_has_left(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  rk_room *room = rk_keeper_find(test->hosts[0], "bazaar", "A");
  assert_false(rk_room_kick(room, "ben"));
  assert_true(rk_room_kick(room, "ann"));
  rig_pump(test);
  assert_int_equal(ann->closed, RK_CLOSE_KICKED);
  assert_int_equal(rig_count_events(test, "player.left"), 1);
}

static void one_address_makes_only_so_many_new_rooms(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  test->def.new_rooms_per_minute = 2;
  rig_restart(test, 0);
  const struct {
    const char *room;
    uint64_t origin;
    double wait_seconds;
    rk_close code;
  } steps[] = {{"A", 7, 1}, {"B", 7, 1},  {"C", 7, 1, RK_CLOSE_TOO_FAST},
               {"D", 8, 9}, {"A", 7, 30}, {"C", 7, 1}};
  for (size_t i = 0; i < RK_COUNT(steps); i++) {
    page *ann = rig_knock(
        test, 0, (rk_join){.room = steps[i].room, .player = "ann", .origin = steps[i].origin});
    rig_wait(test, steps[i].wait_seconds);
    assert_int_equal(ann->closed, steps[i].code);
  }
}

static void a_store_short_of_space_takes_nothing_new_from_a_guest(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page_ask(rig_join(test, 0, "A", "ann"), "pledge", 0);
  rk_room_close(rk_keeper_find(test->hosts[0], "bazaar", "A"));
  test->cramped = true;
  rig_wait(test, 2);
  page *new_room = rig_knock(test, 0, (rk_join){.room = "B", .player = "ann", .guest = true});
  page *new_player = rig_knock(test, 0, (rk_join){.room = "A", .player = "ben", .guest = true});
  page *known = rig_knock(test, 0, (rk_join){.room = "A", .player = "ann", .guest = true});
  rig_wait(test, 10);
  assert_int_equal(new_room->closed, RK_CLOSE_TRY_AGAIN);
  assert_int_equal(new_player->closed, RK_CLOSE_TRY_AGAIN);
  assert_non_null(known->link);
  bazaar_count count = rig_audit(test);
  assert_true(count.rooms == 1 && count.players == 1);
}

static void a_host_opens_only_so_many_rooms(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  test->def.rooms_max = 1;
  rig_restart(test, 0);
  rig_join(test, 0, "A", "ann");
  assert_int_equal(rig_join(test, 0, "B", "ben")->closed, RK_CLOSE_TRY_AGAIN);
  assert_non_null(rig_join(test, 0, "A", "ben")->link);
}

static void assert_json(rk_value value, const char *expected) {
  rk_buffer text = {0};
  rk_json_write(&text, value, RK_JSON_COMPACT);
  assert_string_equal(rk_buffer_text(&text), expected);
  rk_buffer_free(&text);
}

static void a_listing_spans_the_hosts(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  rig_join(test, 0, "A", "ann");
  rig_join(test, 1, "B", "ben");
  rig_join(test, 1, "B", "cat");
  rig_wait(test, 1.1);
  assert_false(rk_keeper_list(test->hosts[0], "chess", 1, test->now_us));
  assert_true(rk_keeper_list(test->hosts[0], "bazaar", 1, test->now_us));
  rig_pump(test);
  test->state = RIG_STORE_AWAY;
  rk_keeper_list(test->hosts[0], "bazaar", 2, test->now_us);
  rig_pump(test);
  assert_json(test->listings, "[{\"rooms\":[{\"id\":\"B\",\"maxPlayers\":4,\"players\":2},"
                              "{\"id\":\"A\",\"maxPlayers\":4,\"players\":1}]},null]");
}

static void only_so_many_wait_for_a_listing(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  for (uint64_t i = 0; i < 4098; i++) rk_keeper_list(test->hosts[0], "bazaar", i, test->now_us);
  assert_json(test->listings, "[null,null]");
  rig_pump(test);
  assert_int_equal(rk_list_count(test->listings), 4098);
}

static void quick_joins_at_one_moment_fill_one_room_before_the_next(void **state) {
  rig *test = rig_create(state, "{\"room\": {\"maxPlayers\": 2}}", NULL);
  rig_join(test, 0, "A", "ann");
  for (uint64_t i = 0; i < 4; i++) {
    rk_keeper_quick_join(test->hosts[0], "bazaar", i, test->now_us);
    if (i % 2) rig_pump(test);
  }
  rig_wait(test, 4);
  rk_keeper_quick_join(test->hosts[0], "bazaar", 4, test->now_us);
  rig_pump(test);
  assert_json(test->listings, "[{\"room\":\"A\"},{\"room\":\"public-1\"},{\"room\":\"public-1\"},"
                              "{\"room\":\"public-2\"},{\"room\":\"A\"}]");
}

static void quick_join_sends_no_stranger_to_an_unlisted_game_room(void **state) {
  rig *test = rig_create(state, "{\"room\": {\"listed\": false}}", NULL);
  rig_join(test, 0, "A", "ann");
  rk_keeper_list(test->hosts[0], "bazaar", 0, test->now_us);
  rk_keeper_quick_join(test->hosts[0], "bazaar", 1, test->now_us);
  rig_pump(test);
  assert_json(rk_list_at(test->listings, 0), "{\"rooms\":[]}");
  assert_int_equal(rk_map_get(rk_list_at(test->listings, 1), "room").size, 16);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(joins_at_one_moment_fill_the_seats_exactly_and_make_one_room),
      RIG_TEST(a_join_is_refused_by_name),
      RIG_TEST(a_dropped_player_keeps_her_character_for_the_grace_and_no_longer),
      RIG_TEST(a_second_connection_takes_the_character_and_is_no_drop),
      RIG_TEST(a_tab_that_was_offline_does_not_take_her_back_from_a_newer_one),
      RIG_TEST(a_relay_that_stops_for_a_deploy_costs_her_no_stack),
      RIG_TEST(a_leave_is_answered_after_her_commands_and_its_commit),
      RIG_TEST(a_join_that_races_her_own_leave_gets_what_it_saved),
      RIG_TEST(joining_another_room_makes_her_leave_the_first_on_any_host),
      RIG_TEST(a_full_room_leaves_her_where_she_was),
      RIG_TEST(an_empty_room_closes_and_reopens_knowing_how_long_it_was_away),
      RIG_TEST(a_join_that_races_a_close_gets_the_saved_room),
      RIG_TEST(a_kicked_player_has_left),
      RIG_TEST(one_address_makes_only_so_many_new_rooms),
      RIG_TEST(a_store_short_of_space_takes_nothing_new_from_a_guest),
      RIG_TEST(a_host_opens_only_so_many_rooms),
      RIG_TEST(a_listing_spans_the_hosts),
      RIG_TEST(only_so_many_wait_for_a_listing),
      RIG_TEST(quick_joins_at_one_moment_fill_one_room_before_the_next),
      RIG_TEST(quick_join_sends_no_stranger_to_an_unlisted_game_room),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
