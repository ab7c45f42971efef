/* The ledger is only worth having if it can fail: these break custody from inside, and see it tell.
 */
#include "mechanics/carrying/holder.h"
#include "mechanics/carrying/ledger.h"
#include "mechanics/characters/characters.h"
#include "tests/support/literals.h"
#include "world/weight.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static bare_world open_shed(void) {
  bare_world opened = bare_world_open(
      json("{'name':'shed','carrying':{'kinds':[{'name':'log'}]},"
           "'spawns':[{'kind':'rack','id':'rack','at':[0,0,0],'components':{'cargoStore':{}}}]}"));
  rk_release(
      call_verb(opened.world, "addCargo", json("['rack',[{'cargo':'log'},{'cargo':'log'}]]")));
  return opened;
}

static void a_good_that_slips_out_of_a_holder_fails_the_audit(void **state) {
  (void)state;
  bare_world opened = open_shed();
  rk_error error;
  assert_true(rk_world_audit(opened.world, &error));
  rk_holder_take(opened.world, rk_own_holder(rk_entity_find(opened.world, 1)), (size_t[]){0}, 1);
  assert_false(rk_world_audit(opened.world, &error));
  assert_string_equal(error.message,
                      "the ledger of \"log\" is off: 2 were made and 0 consumed, but 1 are held.");
  bare_world_close(&opened);
}

static void a_save_with_a_good_too_many_is_refused(void **state) {
  (void)state;
  bare_world opened = open_shed();
  rk_value save = rk_engine_save(opened.world, false), totals = rk_nil();
  rk_error error;
  assert_true(rk_engine_verify_save(save, &totals, &error));
  expect_json(totals, "{'coins':0,'goods':{'log':2}}");

  rk_value patch = json("{'world':{'traits':{'$recovery':{'items':[{'cargo':'log'}]}}}}");
  rk_value forged = rk_merge_patch(save, patch);
  rk_world *other = rk_world_create(&(rk_world_def){opened.game, opened.rules});
  assert_false(rk_engine_open(other, forged, 0, &error));
  assert_non_null(strstr(error.message, "3 are held"));
  rk_world_destroy(other);
  rk_release(forged);
  rk_release(patch);
  rk_release(save);
  bare_world_close(&opened);
}

static void a_players_record_brings_no_goods_into_a_room(void **state) {
  (void)state;
  static const char *const records[] = {
      "{'traits':{'carrier':{'items':[{'cargo':'log'}]}}}",
      "{'traits':{'cargoStore':{'items':[{'cargo':'log'}]}}}",
      "{'traits':{'cargoStore':{'items':[7]}},'added':['cargoStore']}",
      "{'traits':{'$recovery':{'items':[{'cargo':'log'}]}}}",
  };
  for (size_t i = 0; i < RK_COUNT(records); i++) {
    bare_world opened = open_shed();
    rk_value record = json(records[i]);
    rk_error error;
    rk_character_join(opened.world, rk_literal("ann"), rk_nil(), record, &error);
    assert_true(rk_world_audit(opened.world, &error));
    expect_json(call_verb(opened.world, "readRecovery", rk_nil()), "[]");
    rk_release(record);
    bare_world_close(&opened);
  }
}

static void run_ticks(rk_world *world, int count) {
  for (int i = 0; i < count; i++) {
    rk_world_begin_tick(world);
    rk_world_finish_tick(world);
  }
}

static rk_entity *join(rk_world *world, rk_value player) {
  rk_error error;
  rk_entity *character = rk_character_join(world, player, rk_nil(), rk_nil(), &error);
  assert_non_null(character);
  return character;
}

static rk_entity *join_with_a_log(rk_world *world, rk_value player) {
  rk_entity *character = join(world, player);
  rk_value args = rk_list();
  rk_list_push(&args, rk_ref(character->id));
  rk_list_push(&args, json("{'cargo':'log'}"));
  rk_release(call_verb(world, "addCargo", args));
  return character;
}

static void a_hold_goes_on_through_a_hand_over(void **state) {
  (void)state;
  bare_world opened = bare_world_open(
      json("{'name':'shed','carrying':{'holdSeconds':1,'kinds':[{'name':'log'}]}}"));
  rk_character_drop(opened.world, join_with_a_log(opened.world, rk_literal("stays away")));
  rk_character_drop(opened.world, join_with_a_log(opened.world, rk_literal("comes back")));
  join_with_a_log(opened.world, rk_literal("never dropped"));
  run_ticks(opened.world, 30);

  rk_value save = rk_engine_save(opened.world, true);
  rk_world *next = rk_world_create(&(rk_world_def){opened.game, opened.rules});
  rk_error error;
  assert_true(rk_engine_open(next, save, 0, &error));
  const rk_entity *back = join(next, rk_literal("comes back"));
  run_ticks(next, 29);
  assert_int_equal(rk_holder_count(rk_recovery(next)), 0);
  run_ticks(next, 1);
  assert_int_equal(rk_holder_count(rk_recovery(next)), 1);
  assert_int_equal(rk_holder_count(rk_own_holder(back)), 1);
  assert_int_equal(rk_holder_count(rk_own_holder(join(next, rk_literal("stays away")))), 0);
  assert_int_equal(rk_holder_count(rk_own_holder(join(next, rk_literal("never dropped")))), 1);
  assert_true(rk_world_audit(next, &error));
  rk_world_destroy(next);
  rk_release(save);
  bare_world_close(&opened);
}

static void a_save_with_goods_past_the_limit_opens_and_its_goods_still_move(void **state) {
  (void)state;
  enum { DATA_BYTES = 1000, COUNT = RK_WORLD_BYTES_MAX / DATA_BYTES };
  bare_world opened = open_shed();
  char text[DATA_BYTES] = {0};
  rk_value data = rk_map(), good = json("{'cargo':'log'}"), goods = rk_list();
  rk_map_set(&data, "a", rk_text_sized(memset(text, 'x', sizeof text), sizeof text));
  rk_map_set(&good, "data", data);
  for (int i = 0; i < COUNT; i++) rk_list_push(&goods, rk_retain(good));
  rk_holder_put(opened.world, rk_recovery(opened.world), goods);
  rk_value made = json("{}");
  rk_map_set(&made, "log", rk_number(COUNT + 2));
  rk_write(opened.world, rk_get(rk_world_entity(opened.world), &rk_ledger_trait), 0, made);

  rk_value save = rk_engine_save(opened.world, false);
  rk_world *next = rk_world_create(&(rk_world_def){opened.game, opened.rules});
  rk_error error;
  assert_true(rk_engine_open(next, save, 0, &error));
  assert_int_equal(rk_holder_count(rk_recovery(next)), COUNT);
  assert_false(rk_world_has_space(next, &error));
  rk_release(call_verb(next, "removeCargo", json("['rack']")));
  rk_release(call_verb(next, "returnCargo", json("['rack']")));
  run_ticks(next, 1);
  assert_int_equal(rk_holder_count(rk_recovery(next)), COUNT + 1);
  assert_true(rk_world_audit(next, &error));
  rk_world_destroy(next);
  const rk_value values[] = {save, goods, good};
  for (size_t i = 0; i < RK_COUNT(values); i++) rk_release(values[i]);
  bare_world_close(&opened);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_good_that_slips_out_of_a_holder_fails_the_audit),
      cmocka_unit_test(a_save_with_a_good_too_many_is_refused),
      cmocka_unit_test(a_players_record_brings_no_goods_into_a_room),
      cmocka_unit_test(a_hold_goes_on_through_a_hand_over),
      cmocka_unit_test(a_save_with_goods_past_the_limit_opens_and_its_goods_still_move),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
