#include "room/record.h"

#include "loader/json.h"
#include "tests/support/stores.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

static rk_value parse(const char *json) {
  rk_value value;
  rk_error error;
  if (!rk_json_read(json, strlen(json), &value, &error)) fail_msg("%s", error.message);
  return value;
}

static rk_value repeated(rk_value taken_item, size_t count) {
  rk_value list = rk_list();
  for (size_t i = 0; i < count; i++) rk_list_push(&list, rk_retain(taken_item));
  rk_release(taken_item);
  return list;
}

/* Takes the value, and answers the size of its record. JSON tells -0 from 0, and [] from {}. */
static size_t assert_round_trip(rk_value value) {
  rk_buffer record = {0}, before = {0}, after = {0};
  rk_value read = rk_nil();
  rk_error error;
  if (!rk_record_encode(value, &record, &error) ||
      !rk_record_decode(record.bytes, record.size, &read, &error))
    fail_msg("%s", error.message);
  assert_true(rk_equal(read, value));
  rk_json_write(&before, value, RK_JSON_COMPACT);
  rk_json_write(&after, read, RK_JSON_COMPACT);
  assert_string_equal(rk_buffer_text(&after), rk_buffer_text(&before));
  size_t size = record.size;
  rk_buffer_free(&record);
  rk_buffer_free(&before);
  rk_buffer_free(&after);
  rk_release(read);
  rk_release(value);
  return size;
}

static void assert_unwritable(rk_value value, const char *words) {
  rk_buffer record = {0};
  rk_error error;
  assert_false(rk_record_encode(value, &record, &error));
  assert_says(error.message, words);
  assert_int_equal(record.size, 0);
  rk_buffer_free(&record);
  rk_release(value);
}

static void assert_unreadable(const char *body, size_t size, uint8_t format, const char *words) {
  rk_buffer record = {0};
  rk_value value;
  rk_error error;
  rk_buffer_extend(&record, RK_RECORD_HEADER_BYTES);
  rk_buffer_append(&record, body, size);
  rk_record_seal(record.bytes, record.size, format);
  assert_false(rk_record_decode(record.bytes, record.size, &value, &error));
  assert_says(error.message, words);
  rk_buffer_free(&record);
}

#define ASSERT_DAMAGED(body, words) assert_unreadable(body, sizeof(body) - 1, 1, words)

static void the_bytes_of_format_one_never_change(void **state) {
  (void)state;
  static const char expected[] = "RKS\x02\xbd\x3c\x59\xd6"
                                 "\x82\xa2"
                                 "by\xd4\x01\x07\xa5goods\x92\xa4lime\xd6\x02\x00\x00\x00\x02";
  rk_value value = parse("{\"goods\": [\"lime\", \"lime\", \"lime\"]}");
  rk_map_set(&value, "by", rk_ref(7));
  rk_buffer record = {0};
  rk_error error;
  assert_true(rk_record_encode(value, &record, &error));
  assert_int_equal(record.size, sizeof expected - 1);
  assert_memory_equal(record.bytes, expected, record.size);
  rk_buffer_free(&record);
  rk_release(value);
}

static void numbers_ids_and_empty_containers_come_back_exactly(void **state) {
  (void)state;
  rk_value value = parse("[0.30000000000000004, 9007199254740991, 5e-324, 1.7976931348623157e308,"
                         " 0, -0.0, 0, [], {}, [], null, true, \"\", \"雪\", {\"a\": null}]");
  rk_list_push(&value, rk_ref(9007199254740991));
  rk_list_push(&value, rk_text_sized("a\0b", 3));
  assert_round_trip(value);
}

static void equal_goods_are_stored_once_whether_shared_or_not(void **state) {
  (void)state;
  const char *good = "{\"cargo\": \"lime\", \"data\": {\"golden\": true}}";
  rk_value copies = rk_list();
  for (int i = 0; i < 1000; i++) rk_list_push(&copies, parse(good));
  size_t one = assert_round_trip(repeated(parse(good), 1));
  assert_int_equal(assert_round_trip(copies), one + 8);
  assert_int_equal(assert_round_trip(repeated(parse(good), 100000)), one + 10);
}

static rk_value random_value(unsigned *seed, int depth) {
  int choice = rand_r(seed) % (depth < 3 ? 6 : 3);
  if (choice == 0) return rk_number(rand_r(seed) % 3 * 1000);
  if (choice == 1) return rk_text(rand_r(seed) % 2 ? "a" : "bottle");
  if (choice == 2) return rk_ref((rk_id)rand_r(seed) % 2);
  rk_value value = choice == 3 ? rk_map() : rk_list();
  for (int count = rand_r(seed) % 7; count > 0; count--) {
    rk_value item = random_value(seed, depth + 1);
    if (choice == 3)
      rk_map_put(&value, rk_text((char[]){(char)('a' + rand_r(seed) % 9), 0}), rk_retain(item));
    else
      for (int times = rand_r(seed) % 6; times >= 0; times--) rk_list_push(&value, rk_retain(item));
    rk_release(item);
  }
  return value;
}

static void random_values_with_runs_come_back_equal(void **state) {
  (void)state;
  for (unsigned seed = 1, i = 0; i < 400; i++) assert_round_trip(random_value(&seed, 0));
}

static void every_flipped_bit_and_every_cut_reads_as_damage(void **state) {
  (void)state;
  rk_value value = parse("{\"coins\": 12, \"goods\": [\"lime\", \"lime\", \"lime\"]}"), read;
  rk_buffer record = {0};
  rk_error error;
  assert_true(rk_record_encode(value, &record, &error));
  for (size_t bit = 0; bit < 8 * record.size; bit++) {
    record.bytes[bit / 8] ^= 1 << bit % 8;
    assert_false(rk_record_decode(record.bytes, record.size, &read, &error));
    assert_says(error.message, "is damaged");
    record.bytes[bit / 8] ^= 1 << bit % 8;
    assert_false(rk_record_decode(record.bytes, bit / 8, &read, &error));
  }
  rk_buffer_free(&record);
  rk_release(value);
}

static void a_newer_format_is_named_as_newer(void **state) {
  (void)state;
  assert_unreadable("anything", 8, RK_RECORD_FORMAT_MAX + 1, "a newer Roomkeep wrote");
}

static void a_true_checksum_does_not_pass_a_false_body(void **state) {
  (void)state;
  ASSERT_DAMAGED("\x92\x01\xd6\x02\xff\xff\xff\xff", "more than 256 MiB");
  ASSERT_DAMAGED("\x92\x92\x01\xd6\x02\x00\x00\xff\xff\xd6\x02\x00\x00\xff\xff", "256 MiB");
  ASSERT_DAMAGED("\x91\xd6\x02\x00\x00\x00\x01", "a run of nothing");
  ASSERT_DAMAGED("\x82\xa1z\x01\xa1z\x02", "keys");
  ASSERT_DAMAGED("\x81\x01\x01", "keys");
  ASSERT_DAMAGED("\xdd\xff\xff\xff\xff", "is damaged");
  ASSERT_DAMAGED("\x91\xca\x7f\xc0\x00\x00", "is damaged");
  ASSERT_DAMAGED("\x01\x01", "is damaged");
}

static void nothing_is_written_that_could_not_be_read(void **state) {
  (void)state;
  rk_value deep = rk_list();
  for (int depth = 1; depth < RK_RECORD_DEPTH_MAX; depth++) deep = repeated(deep, 1);
  assert_round_trip(rk_retain(deep));
  assert_unwritable(repeated(deep, 1), "nested more than 64");
  assert_unwritable(repeated(repeated(rk_number(1), 5000), 5000), "256 MiB");
  assert_unwritable(repeated(rk_number(NAN), 1), "not finite");
  assert_unwritable(rk_text("\xff"), "not UTF-8");
  assert_unwritable(rk_ref(UINT64_MAX), "past 2^53");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_bytes_of_format_one_never_change),
      cmocka_unit_test(numbers_ids_and_empty_containers_come_back_exactly),
      cmocka_unit_test(equal_goods_are_stored_once_whether_shared_or_not),
      cmocka_unit_test(random_values_with_runs_come_back_equal),
      cmocka_unit_test(every_flipped_bit_and_every_cut_reads_as_damage),
      cmocka_unit_test(a_newer_format_is_named_as_newer),
      cmocka_unit_test(a_true_checksum_does_not_pass_a_false_body),
      cmocka_unit_test(nothing_is_written_that_could_not_be_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
