#include "host/commands/commands.h"
#include "host/loader/loader.h"

#include <stdio.h>

static void print_count(size_t count, const char *noun) {
  printf("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static bool check(const char *folder, bool strict) {
  rk_report report = {0};
  rk_loader_destroy(rk_loader_load(&(rk_load_def){.folder = folder}, &report));
  rk_report_tell(&report);

  printf("%s: ", folder);
  print_count(report.errors, "error");
  printf(", ");
  print_count(report.warnings, "warning");
  printf("\n");
  (void)fflush(stdout); /* So that it follows this game's problems, not the last game's. */
  bool passed = report.errors == 0 && !(strict && report.warnings > 0);
  rk_report_free(&report);
  return passed;
}

int rk_cmd_check(int argc, char **argv) {
  bool strict = false;
  const rk_usage usage = {
      .command = "check",
      .operands = "GAME_DIR...",
      .about = "Loads a game's data, mods and scripts, and lists every problem at its place.",
      .flags = (const rk_flag[]){{"strict", NULL, "Fail on a warning too.", .on = &strict}, {0}},
      .operands_min = 1,
      .operands_max = RK_OPERANDS_ANY,
  };
  rk_arguments arguments;
  if (!rk_flags_parse(&usage, argc, argv, &arguments)) return arguments.exit_code;
  bool passed = true;
  for (size_t i = 0; i < arguments.count; i++) passed &= check(arguments.operands[i], strict);
  return passed ? RK_EXIT_DONE : RK_EXIT_FAILED;
}
