#include "tools/test/runner.h"

#include "tools/test/suite.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { WARNINGS_SHOWN_MAX = 20 };

typedef struct test_file {
  rk_test_run *run;
  const char *path;
  const rk_buffer *source;
} test_file;

/* Whatever the text holds, no line of it can pass for a result. */
static void print_comment(const char *text) {
  while (*text) {
    int size = (int)strcspn(text, "\r\n");
    printf("#   %.*s\n", size, text);
    text += size + (text[size] != '\0');
  }
}

static void print_result(rk_test_run *run, const char *name, rk_buffer *failure) {
  *(failure->size ? &run->failed : &run->passed) += 1;
  printf("%sok %zu - ", failure->size ? "not " : "", run->passed + run->failed);
  for (const char *at = name; *at; at++) {
    if (*at == '#' || *at == '\\') putchar('\\');
    putchar((unsigned char)*at < ' ' ? ' ' : *at);
  }
  putchar('\n');
  print_comment(rk_buffer_text(failure));
}

typedef struct rerun {
  rk_suite *suite;
  rk_stage *stage; /* NULL where the file declared other tests this time. */
  rk_buffer failure;
} rerun;

/* From a new load of the file, so that two reruns start alike whatever the first run changed. */
static rerun run_again(const test_file *file, size_t index, rk_stage_mode mode) {
  rerun again = {0};
  again.suite = rk_suite_load(file->run->folder, file->path, file->source, &again.failure);
  if (index < again.suite->tests.count)
    again.stage = rk_suite_run(again.suite, index, mode, &again.failure);
  return again;
}

static void free_rerun(rerun *again) {
  if (again->stage) rk_stage_destroy(again->stage);
  rk_suite_destroy(again->suite);
  rk_buffer_free(&again->failure);
}

static bool find_difference(const rerun *kept, const rerun *fresh, uint64_t *tick) {
  if (!kept->stage || !fresh->stage) return false;
  size_t count = kept->stage->trace.count;
  for (size_t i = 0; i < count; i++) {
    const rk_stage_moment *moment = &kept->stage->trace.items[i];
    *tick = moment->tick;
    if (i == fresh->stage->trace.count || fresh->stage->trace.items[i].hash != moment->hash)
      return true;
  }
  return fresh->stage->trace.count != count || !kept->failure.size != !fresh->failure.size;
}

/* A variable changed, which a mere cache does too. It is state only if play depends on it. */
static void report_state(const test_file *file, size_t index, const char *variable,
                         const char *label, rk_buffer *out) {
  rerun kept = run_again(file, index, RK_STAGE_TRACED);
  rerun fresh = run_again(file, index, RK_STAGE_FRESH);
  uint64_t tick = 0;
  if (find_difference(&kept, &fresh, &tick))
    rk_buffer_printf(out,
                     "%sthe rules keep state in a Lua variable: %s changes, and with a fresh VM "
                     "for every tick the room differs at tick %" PRIu64 ".\n"
                     "A restart would lose it, and all rooms would share it. Keep it in a trait.\n",
                     label, variable, tick);
  free_rerun(&kept);
  free_rerun(&fresh);
}

static void add_warnings(const rk_stage *stage, rk_buffer *notes) {
  for (size_t i = 0; i < stage->rooms.count; i++) {
    rk_value warnings = stage->rooms.items[i]->warnings;
    size_t count = rk_list_count(warnings);
    for (size_t at = 0; at < count && at < WARNINGS_SHOWN_MAX; at++)
      rk_buffer_printf(notes, "%s\n", rk_list_at(warnings, at).text);
    if (count > WARNINGS_SHOWN_MAX)
      rk_buffer_printf(notes, "and %zu more\n", count - WARNINGS_SHOWN_MAX);
  }
}

static void run_test(const test_file *file, rk_suite *suite, size_t index) {
  rk_buffer failure = {0};
  rk_stage *stage = rk_suite_run(suite, index, RK_STAGE_PLAIN, &failure);
  add_warnings(stage, &suite->output);
  if (stage->stateful && failure.size == 0) {
    /* Source that a test passes to `open` never ships, so there it is only worth a warning. */
    bool shipped = rk_map_count(stage->stateful->loaded->replaced) == 0;
    report_state(file, index, stage->variable.message,
                 shipped ? "" : "warning: ", shipped ? &failure : &suite->output);
  }
  rk_stage_destroy(stage);
  print_result(file->run, suite->tests.items[index].name.text, &failure);
  rk_buffer_free(&failure);
}

static void print_output(rk_suite *suite) {
  print_comment(rk_buffer_text(&suite->output));
  suite->output.size = 0;
  (void)fflush(stdout);
}

void rk_test_run_file(rk_test_run *run, const char *path, const rk_buffer *source) {
  const test_file file = {run, path, source};
  printf("# %.*s\n", (int)strcspn(path, "\r\n"), path);
  rk_buffer failure = {0};
  rk_suite *suite = rk_suite_load(run->folder, path, source, &failure);
  if (failure.size) print_result(run, path, &failure);
  rk_buffer_free(&failure);
  print_output(suite);
  for (size_t i = 0; i < suite->tests.count; i++) {
    if (run->only && !strstr(suite->tests.items[i].name.text, run->only)) continue;
    run_test(&file, suite, i);
    print_output(suite);
  }
  rk_suite_destroy(suite);
}
