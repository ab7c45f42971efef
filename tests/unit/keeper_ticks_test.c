/* The schedule, inputs stamped with ticks, and what the inspector is shown. */
#include "tests/support/keeper_rig.h"
#include "tests/support/stores.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

/* `look` gives the ticks in which she sprinted, and those in which she jumped. */
static const char watching[] =
    "game.system{ name = 'watch', run = function(world)\n"
    "  for character in world:each('player') do\n"
    "    local input, seen = world:input(character), world:get('seen') or {}\n"
    "    local function note(name)\n"
    "      if not input[name] then return end\n"
    "      world:set(world, 'seen', { [name] = (seen[name] or '') .. world.tick .. ' ' })\n"
    "    end\n"
    "    note('jump') note('sprint')\n"
    "  end\n"
    "end }\n"
    "game.command('look', function(world) return world:get('seen') end)\n";

/* She joins in tick 1. */
static page *join_watched(void **state) {
  const char *seen = "{\"traits\": {\"seen\": {\"fields\": {\"jump\": \"\", \"sprint\": \"\"}}}}";
  return rig_join(rig_create(state, seen, watching), 0, "A", "ann");
}

static void assert_seen(page *player, const char *input, const char *ticks) {
  rig_wait(player->rig, 3);
  assert_string_equal(rk_text_or(rk_map_get(page_ask(player, "look", 0), input), ""), ticks);
}

static void sprint(page *player, uint64_t tick, bool held) {
  page_say(player, (rk_message){RK_MESSAGE_INPUT, tick, .held_count = 2,
                                .held = {rk_bool(false), rk_bool(held)}});
}

static void jump(page *player, uint64_t tick, uint64_t number) {
  page_say(player, (rk_message){RK_MESSAGE_PRESS, tick, .number = number, .input = 0});
}

static void an_input_waits_for_its_tick_and_a_late_one_applies_next(void **state) {
  page *ann = join_watched(state);
  sprint(ann, 4, true);
  sprint(ann, 6, false);
  rig_wait(ann->rig, 0.9);
  sprint(ann, 7, true);
  sprint(ann, 12, false);
  assert_seen(ann, "sprint", "4 5 11 ");
}

static void a_held_input_goes_neutral_after_half_a_second_of_silence(void **state) {
  page *ann = join_watched(state);
  sprint(ann, 2, true);
  rig_wait(ann->rig, 0.3);
  sprint(ann, 5, true);
  assert_seen(ann, "sprint", "2 3 4 5 6 7 8 9 ");
}

static void a_stamp_far_ahead_waits_a_second_and_one_set_back_keeps_the_order(void **state) {
  page *ann = join_watched(state);
  jump(ann, 1000000, 1);
  rig_wait(ann->rig, 1.2);
  sprint(ann, 22, true);
  jump(ann, 15, 2);
  sprint(ann, 16, false);
  assert_seen(ann, "jump", "12 15 ");
  assert_seen(ann, "sprint", "15 ");
}

static void each_press_applies_once_however_it_arrives(void **state) {
  page *ann = join_watched(state);
  jump(ann, 2, 1);
  jump(ann, 2, 2);
  jump(ann, 2, 2);
  rig_wait(ann->rig, 0.3);
  ann = rig_join(ann->rig, 0, "A", "ann");
  jump(ann, 7, 2);
  jump(ann, 8, 3);
  assert_seen(ann, "jump", "2 3 8 ");
}

static void more_messages_buy_no_more_steps(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann");
  for (int i = 0; i < 5000; i++)
    page_say(ann, (rk_message){RK_MESSAGE_INPUT, 2, .move_x = i % 2 ? 1 : -1});
  page_say(ann, (rk_message){RK_MESSAGE_INPUT, 4});
  rig_wait(test, 1);
  assert_true(page_look(ann, "x") == 1);
}

static void a_message_that_makes_no_sense_closes_its_sender_alone(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ben = rig_join(test, 0, "A", "ben");
  const rk_message messages[] = {
      {RK_MESSAGE_HELLO},
      {RK_MESSAGE_PRESS, .number = 1, .input = 1},
      {RK_MESSAGE_PRESS, .number = 1, .input = 2},
      {RK_MESSAGE_INPUT, .held_count = 3, .held = {rk_bool(true), rk_bool(true), rk_bool(true)}}};
  for (size_t i = 0; i < RK_COUNT(messages); i++) {
    page *ann = rig_join(test, 0, "A", "ann");
    page_say(ann, messages[i]);
    assert_int_equal(ann->closed, RK_CLOSE_BAD_MESSAGE);
  }
  page *early = rig_knock(test, 0, (rk_join){.room = "A", .player = "cat"});
  jump(early, 1, 1);
  assert_int_equal(early->closed, RK_CLOSE_BAD_MESSAGE);
  assert_true(page_look(ben, "coins") == 0);
}

static void queues_of_presses_and_commands_have_limits(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page *ann = rig_join(test, 0, "A", "ann"), *ben = rig_join(test, 0, "A", "ben");
  uint64_t presses = 0;
  while (ann->link) jump(ann, 0, ++presses);
  while (ben->link) page_send(ben, "look", 0);
  assert_true(ann->closed == RK_CLOSE_TOO_FAST && presses == 513);
  assert_true(ben->closed == RK_CLOSE_TOO_FAST && ben->commands == 65);
}

static void an_hour_of_uneven_wake_ups_has_no_drift(void **state) {
  rig *test = rig_create(state, "{\"room\": {\"tickRate\": 60}}", NULL);
  rig_join(test, 0, "A", "ann");
  uint64_t before = rk_keeper_read_stats(test->hosts[0]).ticks, end_us = test->now_us + 3600000000U;
  for (uint64_t i = 0; test->now_us < end_us; i++) {
    test->now_us = rk_keeper_wake_us(test->hosts[0]) + i * 7919 % 40000;
    if (test->now_us > end_us) test->now_us = end_us;
    rk_keeper_advance(test->hosts[0], test->now_us);
    rig_pump(test);
  }
  assert_int_equal(rk_keeper_read_stats(test->hosts[0]).ticks - before, 3600 * 60);
}

static void an_overloaded_loop_catches_up_half_a_second_and_then_slips(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  rig_join(test, 0, "A", "ann");
  rk_keeper_advance(test->hosts[0], test->now_us += 1000000);
  rk_host_stats stats = rk_keeper_read_stats(test->hosts[0]);
  assert_int_equal(stats.ticks, 1 + 5);
  assert_int_equal(stats.ticks_slipped, 5);
  assert_true(rk_keeper_wake_us(test->hosts[0]) > test->now_us);
}

static void a_time_read_a_moment_ago_makes_no_age_negative(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  page_send(rig_join(test, 0, "A", "ann"), "pledge", 0);
  rk_keeper_advance(test->hosts[0], test->now_us += 100000);
  rk_keeper_advance(test->hosts[0], test->now_us - 1000);
  assert_int_equal(rk_keeper_read_stats(test->hosts[0]).checkpoint_age_us, 0);
}

static void many_rooms_share_a_few_wake_ups_spread_over_the_tick(void **state) {
  rig *test = rig_create(state, NULL, NULL);
  for (int i = 0; i < 64; i++) {
    char id[8];
    (void)snprintf(id, sizeof id, "r%d", i);
    rig_knock(test, 0, (rk_join){.room = id, .player = id});
  }
  rig_wait(test, 0.1);
  for (int i = 0; i < 4; i++) {
    uint64_t before = rk_keeper_read_stats(test->hosts[0]).ticks;
    assert_int_equal(rk_keeper_wake_us(test->hosts[0]), test->now_us += 50000);
    rk_keeper_advance(test->hosts[0], test->now_us);
    assert_int_equal(rk_keeper_read_stats(test->hosts[0]).ticks - before, 32);
  }
}

static uint64_t read_stopwatch(void *context) { return ++((rig *)context)->hosts_started * 3000; }

static void the_inspector_sees_events_errors_and_times(void **state) {
  rig *test =
      rig_create(state, NULL, "game.system{ name = 'oops', run = function() error('again') end }");
  test->def.hooks.stopwatch_ns = read_stopwatch;
  rig_restart(test, 0);
  page *ann = rig_join(test, 0, "A", "ann");
  rk_room *room = rk_keeper_find(test->hosts[0], "bazaar", "A");
  rk_release(rk_room_inspect(room));
  page_drop(ann);
  rig_wait(test, 0.5);

  rk_value view = rk_room_inspect(room);
  rk_buffer text = {0};
  rk_json_write(&text, view, RK_JSON_COMPACT);
  assert_says(rk_buffer_text(&text), "\"tick\":2,\"topic\":\"player.dropped\"");
  assert_says(rk_buffer_text(&text), "{\"microseconds\":3,\"name\":\"oops\"}");
  assert_says(rk_buffer_text(&text), "\"connected\":false,\"id\":\"ann\"");
  assert_int_equal(rk_list_count(rk_map_get(view, "errors")), 1);
  assert_int_equal(rk_keeper_read_stats(test->hosts[0]).script_errors, 6);
  rk_buffer_free(&text);
  rk_release(view);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(an_input_waits_for_its_tick_and_a_late_one_applies_next),
      RIG_TEST(a_held_input_goes_neutral_after_half_a_second_of_silence),
      RIG_TEST(a_stamp_far_ahead_waits_a_second_and_one_set_back_keeps_the_order),
      RIG_TEST(each_press_applies_once_however_it_arrives),
      RIG_TEST(more_messages_buy_no_more_steps),
      RIG_TEST(a_message_that_makes_no_sense_closes_its_sender_alone),
      RIG_TEST(queues_of_presses_and_commands_have_limits),
      RIG_TEST(an_hour_of_uneven_wake_ups_has_no_drift),
      RIG_TEST(an_overloaded_loop_catches_up_half_a_second_and_then_slips),
      RIG_TEST(a_time_read_a_moment_ago_makes_no_age_negative),
      RIG_TEST(many_rooms_share_a_few_wake_ups_spread_over_the_tick),
      RIG_TEST(the_inspector_sees_events_errors_and_times),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
