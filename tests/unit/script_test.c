/* What a headless test cannot reach: the sources that pages get, and one VM under two rooms. */
#include "script/script.h"

#include "mechanics/engine.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static int load_game(void **state) {
  rk_value document = rk_map();
  rk_map_set(&document, "name", rk_literal("pond"));
  rk_problems problems = {0};
  *state = rk_engine_load(document, rk_nil(), &problems);
  rk_problems_free(&problems);
  rk_release(document);
  return *state ? 0 : -1;
}

static int free_game(void **state) {
  rk_game_destroy(*state);
  return 0;
}

/* The context is paths and texts in turn, which a NULL ends. */
static rk_source_result read_listed(void *context, const char *path, rk_buffer *source,
                                    rk_error *error) {
  for (const char **file = context; *file; file += 2) {
    if (strcmp(file[0], path) != 0) continue;
    if (!file[1]) {
      rk_fail(error, "it is locked");
      return RK_SOURCE_FAILED;
    }
    rk_buffer_append(source, file[1], strlen(file[1]));
    return RK_SOURCE_READ;
  }
  return RK_SOURCE_MISSING;
}

#define FILES(game_of, ...)                                                                        \
  &(rk_script_def) {                                                                               \
    .game = (game_of), .read = read_listed, .read_context = (const char *[]) { __VA_ARGS__, NULL } \
  }

static void a_page_gets_what_predicted_requires_and_nothing_of_the_rules(void **state) {
  rk_script_problem problem;
  rk_script *room = rk_script_create(
      FILES(*state, "predicted.lua",
            "game.predictedSystem{ name = 'a', after = { 'b' }, run = require('lib.shared') }",
            "rules.lua",
            "require('lib.secret') game.system{ name = 'b', run = require('lib.shared') }",
            "lib/shared.lua", "return function() end", "lib/secret.lua", "", "unused.lua", ""),
      &problem);
  assert_non_null(room);
  rk_value sent = rk_script_page_sources(room);
  assert_int_equal(rk_map_count(rk_script_sources(room)), 4);
  assert_int_equal(rk_map_count(sent), 2);
  assert_string_equal(rk_map_key_at(sent, 0).text, "lib/shared.lua");
  assert_string_equal(rk_map_key_at(sent, 1).text, "predicted.lua");

  rk_script *page = rk_script_create(&(rk_script_def){*state, sent, .page = true}, &problem);
  assert_non_null(page);
  rk_script_destroy(page);
  rk_script_destroy(room);
}

static void expect_problem(const rk_script_def *def, const char *path, unsigned line,
                           const char *words) {
  rk_script_problem problem;
  assert_null(rk_script_create(def, &problem));
  assert_string_equal(problem.path, path);
  assert_int_equal(problem.line, line);
  assert_non_null(strstr(problem.error.message, words));
}

#define LONG_NAME "a-folder-with-a-rather-long-name/and-a-module-whose-name-is-longer-still"

static void a_problem_names_the_file_and_the_line(void **state) {
  expect_problem(FILES(*state, "rules.lua", "require('" LONG_NAME "')", LONG_NAME ".lua", "\n\n)"),
                 LONG_NAME ".lua", 3, "unexpected symbol");
  expect_problem(FILES(*state, "rules.lua", "\n-- caf\xe9\n"), "rules.lua", 2, "UTF-8");
  expect_problem(FILES(*state, "predicted.lua", NULL), "predicted.lua", 1, "locked");
  expect_problem(FILES(*state, "rules.lua", "\xEF\xBB\xBF\r\nerror('late')"), "rules.lua", 2,
                 "late");
}

static void keep_log(void *context, rk_log_level level, const char *message) {
  (void)level;
  rk_buffer_printf(context, "%s\n", message);
}

static rk_world *open_room(const rk_game *game, const rk_script *script, rk_buffer *log) {
  rk_world *world = rk_world_create(&(rk_world_def){game, rk_script_rules(script),
                                                    .observer = {.context = log, .log = keep_log}});
  rk_error error;
  assert_true(rk_engine_open(world, rk_nil(), 0, &error));
  return world;
}

static void a_handle_kept_from_one_room_cannot_touch_another(void **state) {
  rk_script_problem problem;
  rk_script *script =
      rk_script_create(FILES(*state, "rules.lua",
                             "local kept\n"
                             "game.on('room.opened', function(world)\n"
                             "  local own = world:spawn{ kind = 'frog', at = { 0, 0, 0 } }\n"
                             "  kept = kept or own\n"
                             "  print(own.id, kept.id, kept == own, kept.alive)\n"
                             "  world:destroy(kept)\n"
                             "end)"),
                       &problem);
  rk_buffer log = {0};
  rk_world *first = open_room(*state, script, &log), *second = open_room(*state, script, &log);
  const char *text = rk_buffer_text(&log);
  assert_non_null(strstr(text, "rules.lua:5: e1 e1 true true\nrules.lua:5: e1 e1 false false\n"));
  assert_non_null(strstr(text, "rules.lua:6: destroy: entity belongs to another room"));
  rk_world_destroy(first);
  rk_world_destroy(second);
  rk_script_destroy(script);
  rk_buffer_free(&log);
}

static void memory_stays_flat_while_entities_come_and_go(void **state) {
  rk_script_problem problem;
  rk_script *script = rk_script_create(
      FILES(*state, "rules.lua",
            "game.system{ name = 'churn', run = function(world)\n"
            "  for _ = 1, 100 do world:despawn(world:spawn{ kind = 'fly', at = { 0, 0, 0 } }) end\n"
            "end }"),
      &problem);
  rk_buffer log = {0};
  rk_world *world = open_room(*state, script, &log);
  size_t peaks[2] = {0};
  for (size_t tick = 0; tick < 1800; tick++) {
    rk_world_begin_tick(world);
    rk_world_finish_tick(world);
    size_t bytes = rk_script_memory_bytes(script), *peak = &peaks[tick >= 1200];
    if (bytes > *peak) *peak = bytes;
  }
  assert_string_equal(rk_buffer_text(&log), "");
  assert_in_range(peaks[1], 1, peaks[0] * 11 / 10);
  rk_world_destroy(world);
  rk_script_destroy(script);
  rk_buffer_free(&log);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_page_gets_what_predicted_requires_and_nothing_of_the_rules),
      cmocka_unit_test(a_problem_names_the_file_and_the_line),
      cmocka_unit_test(a_handle_kept_from_one_room_cannot_touch_another),
      cmocka_unit_test(memory_stays_flat_while_entities_come_and_go),
  };
  return cmocka_run_group_tests(tests, load_game, free_game);
}
