#include "loader/files.h"
#include "loader/json.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static rk_value parsed(const char *text) {
  rk_value value;
  rk_error error;
  if (!rk_json_read(text, strlen(text), &value, &error)) fail_msg("%s: %s", text, error.message);
  return value;
}

static void assert_written(rk_value taken, rk_json_style style, const char *expected) {
  rk_buffer out = {0};
  rk_json_write(&out, taken, style);
  assert_string_equal(rk_buffer_text(&out), expected);
  rk_buffer_free(&out);
  rk_release(taken);
}

static void values_read_as_they_were_written(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {" [12.0, 1.2e1, -0, 1E+2, 0.30000000000000004]\r\n", "[12,12,-0,100,0.30000000000000004]"},
      {"9007199254740991", "9007199254740991"},
      {"0.000000000000000000000000000000000000000000000000000000000000000000000025", "2.5e-71"},
      {"{\"b\":null,\t\"B\":true,\"\":{}}", "{\"\":{},\"B\":true,\"b\":null}"},
      {"\"\\ud83c\\udf4b \\u00e9\\/\\u0001\"", "\"\U0001f34b \u00e9/\\u0001\""},
      {"[\"\\\\u0000\", \"a // b\", \"\\\"\"]", "[\"\\\\u0000\",\"a // b\",\"\\\"\"]"},
  };
  for (size_t i = 0; i < RK_COUNT(cases); i++)
    assert_written(parsed(cases[i][0]), RK_JSON_COMPACT, cases[i][1]);
}

static void each_mistake_is_named_at_its_place(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {" \n", "1:1: the document is empty"},
      {"{\n  // hello\n}", "2:3: JSON has no comments"},
      {"[1, /* two */ 2]", "1:5: JSON has no comments"},
      {"{\"a\": [1, 2,\r\n]}", "1:12: JSON allows no trailing comma"},
      {"{\"a\": 1,\r\"\\u0061\": 2}", "2:1: duplicate key \"a\": line 1"},
      {"{\"a\": {\"a\": 1, \"b\": 2}, \"b\": 3, \"b\": 4}", "1:33: duplicate key \"b\""},
      {"{\"\u30e9\u30a4\u30e0\": 1 \"b\": 2}", "1:11: a comma is missing"},
      {"{\"a\" 1}", "1:6: a colon is missing"},
      {"{name: 1}", "1:2: the key \"name\" has no quotes"},
      {"{'a': 1}", "1:2: JSON has no single quotes"},
      {"{\u201ca\u201d: 1}", "1:2: this is a curly quote"},
      {"[1,\u00a02]", "1:4: this is a non-breaking"},
      {"[1\u202f000]", "1:3: this is a narrow non-breaking or no-break space (U+202F)"},
      {"{\"a\":\u2060 1}", "1:6: this is an invisible joiner (U+2060)"},
      {"{\"a\"\uff1a1}", "1:5: this is a full-width character (U+FF1A)"},
      {"[\u22121]", "1:2: this is a typographic minus sign (U+2212)"},
      {"[\"a\u201d]", "1:4: this is a curly quote (U+201D)"},
      {"[True]", "1:2: \"True\" is not JSON"},
      {"[NaN]", "1:2: \"NaN\" is not JSON"},
      {"[012]", "1:2: \"012\" is not a JSON number"},
      {"[1.]", "1:2: \"1.\" is not a JSON number"},
      {"[1e999]", "1:2: the number \"1e999\" is too large"},
      {"[\"a\\u0000b\"]", "1:4: text cannot hold \"\\u0000\""},
      {"[\"\\ud83c\"]", "1:3: \"\\ud83c\" is half of a surrogate pair"},
      {"[\"C:\\users\"]", "1:5: this backslash starts no escape"},
      {"[\"a\tb\"]", "1:4: text cannot hold a bare tab"},
      {"[\"caf\xe9\"]", "1:2: this text is not UTF-8"},
      {"[\"open\n]", "1:2: this text is not closed"},
      {"{\"a\": [1}", "1:9: the \"[\" on line 1 is still open"},
      {"{\"a\": [1]", "1:1: this \"{\" is never closed"},
      {"{} }", "1:4: the document has ended"},
      {"[1,,2]", "1:4: \",\" is out of place"},
      {"[1,\"a\":2]", "1:7: \":\" is out of place"},
      {"{\"a\":}", "1:6: \"}\" is out of place"},
      {"{\"a\",\"b\"}", "1:5: \",\" is out of place"},
      {"{[1]}", "1:2: \"[\" is out of place"},
  };
  for (size_t i = 0; i < RK_COUNT(cases); i++) {
    rk_value value;
    rk_error error;
    assert_false(rk_json_read(cases[i][0], strlen(cases[i][0]), &value, &error));
    if (strncmp(error.message, cases[i][1], strlen(cases[i][1])) != 0)
      fail_msg("%s gave %s", cases[i][0], error.message);
  }
}

static void nesting_stops_at_the_limit(void **state) {
  (void)state;
  for (size_t depth = RK_JSON_DEPTH_MAX; depth <= RK_JSON_DEPTH_MAX + 1; depth++) {
    char text[2 * RK_JSON_DEPTH_MAX + 2];
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    rk_value value;
    rk_error error;
    assert_int_equal(rk_json_read(text, 2 * depth, &value, &error), depth == RK_JSON_DEPTH_MAX);
    rk_release(value);
  }
}

static void reading_goes_on_past_comments_and_trailing_commas(void **state) {
  (void)state;
  static const char text[] = "{ # one\n\"a\": [1, /* two */], }";
  rk_json_faults faults = {0};
  rk_value value;
  assert_true(rk_json_recover(text, sizeof text - 1, &value, &faults));
  assert_int_equal(faults.count, 4);
  assert_written(value, RK_JSON_COMPACT, "{\"a\":[1]}");
  rk_json_faults_free(&faults);
}

static void a_path_leads_to_its_value_or_the_last_one_on_the_way(void **state) {
  (void)state;
  static const char text[] = "{\"x\": {\"b\": \"b\"}, \"b\" /*,*/: [[1, 2], {\"\\u0063\": 7}]}";
  static const struct {
    const char *path, *found;
    bool at_key;
  } cases[] = {
      {"[]", "{\"x\"", false},           {"[\"b\"]", "[[1", false},
      {"[\"b\"]", "\"b\" /*", true},     {"[\"b\", 0, 1]", "2]", false},
      {"[\"b\", 1, \"c\"]", "7", false}, {"[\"b\", 1, \"d\"]", "{\"\\u", true},
      {"[\"b\", 2]", "[[1", false},      {"[\"b\", 0, 0, \"e\"]", "1,", false},
  };
  for (size_t i = 0; i < RK_COUNT(cases); i++) {
    rk_value path = parsed(cases[i].path);
    size_t offset = rk_json_locate(text, sizeof text - 1, path, cases[i].at_key);
    assert_ptr_equal(text + offset, strstr(text, cases[i].found));
    rk_release(path);
  }
}

static void any_double_is_printed_exactly(void **state) {
  (void)state;
  uint64_t bits = 1;
  for (int i = 0; i < 5000; i++) {
    bits = bits * 6364136223846793005U + 1442695040888963407U;
    double number;
    memcpy(&number, &bits, sizeof number);
    if (!isfinite(number)) continue;
    rk_buffer out = {0};
    rk_json_write(&out, rk_number(number), RK_JSON_COMPACT);
    assert_true(parsed(rk_buffer_text(&out)).number == number);
    rk_buffer_free(&out);
  }
}

static void what_json_lacks_is_still_printed_as_json(void **state) {
  (void)state;
  assert_written(rk_ref(12), RK_JSON_COMPACT, "\"e12\"");
  assert_written(rk_number(NAN), RK_JSON_COMPACT, "null");
  assert_written(rk_text("\xc2\x9b\xc2\xa0"), RK_JSON_COMPACT, "\"\\u009b\xc2\xa0\"");
  assert_written(rk_text_sized("a\0\xff", 3), RK_JSON_COMPACT, "\"a\\u0000\ufffd\"");
}

static void indenting_keeps_a_point_on_one_line(void **state) {
  (void)state;
  assert_written(parsed("{\"at\":[1,0,2],\"list\":[{}]}"), RK_JSON_INDENTED,
                 "{\n  \"at\": [1, 0, 2],\n  \"list\": [\n    {}\n  ]\n}");
}

static void every_unicode_encoding_gives_the_same_text(void **state) {
  (void)state;
#define BYTES(literal)                                                                             \
  { literal, sizeof(literal) - 1 }
  static const struct {
    const char *bytes;
    size_t size;
  } cases[] = {
      BYTES("\xef\xbb\xbf[\xc3\xa9"),
      BYTES("\xff\xfe[\0\xe9\0"),
      BYTES("\xfe\xff\0[\0\xe9"),
      BYTES("[\0\xe9\0"),
      BYTES("\0[\0\xe9"),
      BYTES("\xff\xfe\0\0[\0\0\0\xe9\0\0\0"),
      BYTES("\0\0\xfe\xff\0\0\0[\0\0\0\xe9"),
  };
  for (size_t i = 0; i < RK_COUNT(cases); i++) {
    rk_buffer text = {0};
    rk_error error;
    assert_true(rk_text_decode(cases[i].bytes, cases[i].size, &text, &error));
    assert_string_equal(rk_buffer_text(&text), "[\u00e9");
    rk_buffer_free(&text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(values_read_as_they_were_written),
      cmocka_unit_test(each_mistake_is_named_at_its_place),
      cmocka_unit_test(nesting_stops_at_the_limit),
      cmocka_unit_test(reading_goes_on_past_comments_and_trailing_commas),
      cmocka_unit_test(a_path_leads_to_its_value_or_the_last_one_on_the_way),
      cmocka_unit_test(any_double_is_printed_exactly),
      cmocka_unit_test(what_json_lacks_is_still_printed_as_json),
      cmocka_unit_test(indenting_keeps_a_point_on_one_line),
      cmocka_unit_test(every_unicode_encoding_gives_the_same_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
