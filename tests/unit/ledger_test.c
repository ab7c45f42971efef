/* The ledger is only worth having if it can fail: these break custody from inside, and see it tell.
 */
#include "mechanics/carrying/holder.h"
#include "mechanics/characters/characters.h"
#include "tests/support/literals.h"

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

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_good_that_slips_out_of_a_holder_fails_the_audit),
      cmocka_unit_test(a_save_with_a_good_too_many_is_refused),
      cmocka_unit_test(a_players_record_brings_no_goods_into_a_room),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
