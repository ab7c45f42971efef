/* Values, their containers and their shapes. */
#include "base/id_map.h"
#include "base/text.h"
#include "schema/shape.h"
#include "tests/support/literals.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static size_t below(uint64_t *seed, size_t limit) {
  *seed = rk_hash(*seed, rk_nil());
  return (size_t)(*seed >> 8) % limit;
}

static void splices_match_a_plain_array_and_leave_sharers_alone(void **state) {
  (void)state;
  uint64_t seed = 1;
  double model[64] = {0}, next = 0;
  size_t size = 0;
  rk_value list = rk_list();
  for (int round = 0; round < 20000; round++) {
    size_t at = below(&seed, 3) ? below(&seed, size + 1) : 0;
    size_t removed = below(&seed, (size - at < 3 ? size - at : 3) + 1);
    size_t count = size < 60 ? below(&seed, 4) : 0;
    rk_value items[3], shared = below(&seed, 8) ? rk_nil() : rk_retain(list);
    uint64_t shared_hash = rk_hash(0, shared);
    memmove(model + at + count, model + at + removed, (size - at - removed) * sizeof *model);
    for (size_t i = 0; i < count; i++) {
      items[i] = rk_list();
      model[at + i] = ++next;
      rk_list_push(&items[i], rk_number(next));
    }
    rk_list_splice(&list, at, removed, items, count);
    for (size_t i = 0; i < count; i++) rk_release(items[i]);
    size = size - removed + count;

    assert_int_equal(rk_list_count(list), size);
    for (size_t i = 0; i < size; i++)
      assert_true(rk_list_at(rk_list_at(list, i), 0).number == model[i]);
    assert_true(rk_hash(0, shared) == shared_hash);
    rk_release(shared);
  }
  rk_release(list);
}

static void an_id_map_matches_a_plain_array(void **state) {
  (void)state;
  uint64_t seed = 2;
  char marks[200] = {0};
  rk_id_map map = {0};
  for (int round = 0; round < 50000; round++) {
    size_t key = below(&seed, sizeof marks), probe = below(&seed, sizeof marks);
    marks[key] = (char)below(&seed, 2);
    rk_id_map_put(&map, key << 20, marks[key] ? &marks[key] : NULL);
    assert_ptr_equal(rk_id_map_get(&map, probe << 20), marks[probe] ? &marks[probe] : NULL);
  }
  rk_id_map_free(&map);
}

static void maps_are_equal_whatever_order_they_were_built_in(void **state) {
  (void)state;
  rk_value a = json("{'b':[],'a':-0.0,'é':1,'':2}"), b = json("{'':2,'é':1.0,'a':0,'b':{}}");
  assert_true(rk_equal(a, b));
  assert_true(rk_hash(0, a) == rk_hash(0, b));
  rk_map_set(&b, "a", rk_number(1));
  assert_false(rk_equal(a, b));
  assert_false(rk_hash(0, a) == rk_hash(0, b));
  rk_release(a);
  rk_release(b);
}

static void a_merge_patch_replaces_lists_and_reads_an_empty_table_as_what_fits(void **state) {
  (void)state;
  rk_value target = json("{'list':[1,2],'map':{'a':1,'b':2},'kept':{'c':3},'other':[1]}");
  rk_value patch = json("{'list':{},'map':{'a':null,'z':9},'kept':[],'other':[7]}");
  expect_json(rk_merge_patch(target, patch),
              "{'list':[],'map':{'b':2,'z':9},'kept':{'c':3},'other':[7]}");
  expect_json(target, "{'list':[1,2],'map':{'a':1,'b':2},'kept':{'c':3},'other':[1]}");
  rk_release(patch);
}

static void the_size_as_json_is_that_of_the_compact_text(void **state) {
  (void)state;
  const char *text = "{'a':[1,-20,0.30000000000000004,true,null,[],{}],'é\\n':'\\u0001'}";
  rk_value value = json(text);
  assert_int_equal(rk_json_bytes(value, 1000), strlen(text));
  rk_release(value);
}

static void utf8_is_checked_and_cut_between_characters(void **state) {
  (void)state;
  assert_true(rk_is_utf8("a\xc3\xa9\xe6\x9e\x9c\xf0\x9f\x8d\x8b", 10));
  const char *const bad[] = {"\xc0\x80", "\x80", "\xe6\x9e", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
  for (size_t i = 0; i < RK_COUNT(bad); i++) assert_false(rk_is_utf8(bad[i], strlen(bad[i])));
  assert_int_equal(rk_utf8_trim("a\xf0\x9f\x8d\x8b", 4), 1);
  assert_int_equal(rk_utf8_trim("a\xf0\x9f\x8d\x8b", 5), 5);
}

static const rk_shape oven = {
    .type = RK_SHAPE_RECORD,
    .members = RK_MEMBERS({"fuel", RK_SHAPE_TEXT, .required = true, .names = "fuel"},
                          {"trays", RK_SHAPE_NUMBER, .whole = true, .min = 1, .max = 4},
                          {"door", RK_SHAPE_TEXT, .choices = RK_CHOICES("open", "shut")},
                          {"at", RK_LIKE(rk_point_shape)}, {"notes", RK_SHAPE_ANY})};

static void expect_problem(rk_value taken_value, const char *message) {
  rk_vocabulary vocabulary = {0};
  rk_names_add(&vocabulary, "fuel", rk_literal("charcoal"));
  rk_error error;
  assert_false(rk_shape_accepts(&oven, taken_value, &vocabulary, "oven", &error));
  assert_string_equal(error.message, message);
  rk_vocabulary_free(&vocabulary);
  rk_release(taken_value);
}

static void a_value_that_misses_its_shape_is_told_where_why_and_the_fix(void **state) {
  (void)state;
  expect_problem(json("{}"), "\"oven\" needs \"fuel\": text.");
  expect_problem(json("{'fuel':'charcaol'}"),
                 "\"fuel\" of \"oven\": there is no fuel \"charcaol\". Did you mean \"charcoal\"?");
  expect_problem(
      json("{'fuel':'charcoal','Trays':1}"),
      "\"oven\" has no key \"Trays\". Did you mean \"trays\"? Upper and lower case differ.");
  expect_problem(json("{'fuel':'charcoal','trays':2.5}"),
                 "\"trays\" of \"oven\" must be a whole number from 1 to 4, not 2.5.");
  expect_problem(
      json("{'fuel':'charcoal','door':'shot'}"),
      "\"door\" of \"oven\" must be \"open\" or \"shut\", not \"shot\". Did you mean \"shut\"?");
  expect_problem(json("{'fuel':'charcoal','at':[0,0]}"),
                 "\"at\" of \"oven\" must be a list of 3 items, not a list of 2.");
  rk_value value = json("{'fuel':'charcoal'}");
  rk_map_set(&value, "notes", rk_number(NAN));
  expect_problem(value, "\"notes\" of \"oven\" must be plain data, not NaN.");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(splices_match_a_plain_array_and_leave_sharers_alone),
      cmocka_unit_test(an_id_map_matches_a_plain_array),
      cmocka_unit_test(maps_are_equal_whatever_order_they_were_built_in),
      cmocka_unit_test(a_merge_patch_replaces_lists_and_reads_an_empty_table_as_what_fits),
      cmocka_unit_test(the_size_as_json_is_that_of_the_compact_text),
      cmocka_unit_test(utf8_is_checked_and_cut_between_characters),
      cmocka_unit_test(a_value_that_misses_its_shape_is_told_where_why_and_the_fix),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
