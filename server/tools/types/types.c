#include "loader/loader.h"
#include "tools/tools.h"
#include "tools/types/folder.h"

#include <stdio.h>

int rk_tool_types(int argc, char **argv) {
  const rk_usage usage = {
      .command = "types",
      .operands = "GAME_DIR",
      .about = "Writes the game's TypeScript and LuaLS declarations, and its JSON Schemas, into "
               "GAME_DIR/types.",
      .operands_min = 1,
      .operands_max = 1,
  };
  rk_arguments arguments;
  if (!rk_flags_parse(&usage, argc, argv, &arguments)) return arguments.exit_code;
  const char *folder = arguments.operands[0];

  /* Types come from the data alone, and are most wanted while the scripts are still wrong. */
  rk_value no_scripts = rk_map();
  rk_map_set(&no_scripts, "rules.lua", rk_literal(""));
  rk_map_set(&no_scripts, "predicted.lua", rk_literal(""));
  rk_report report = {0};
  rk_loaded_game *loaded =
      rk_loader_load(&(rk_load_def){.folder = folder, .sources = no_scripts}, &report);
  rk_release(no_scripts);
  if (!loaded) rk_report_tell(&report);
  rk_report_free(&report);
  if (!loaded) return RK_EXIT_FAILED;

  rk_error error;
  bool written = rk_types_write_folder(loaded->game, folder, &error);
  rk_loader_destroy(loaded);
  if (!written) return rk_exit_with(&error);
  printf("wrote %s/types\n", folder);
  return RK_EXIT_DONE;
}
