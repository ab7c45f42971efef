/* An input is a game's files with a form feed between them: game.json, a mod, and rules.lua. It
 * goes through the whole loader from a real folder, and a game that loads must also open. */
#include "loader/files.h"
#include "loader/loader.h"
#include "mechanics/engine.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const files[] = {"game.json", "mods/mod.json", "rules.lua"};

static void write_files(const char *folder, const uint8_t *data, size_t size) {
  for (size_t i = 0, at = 0; i < RK_COUNT(files) && at <= size; i++) {
    const uint8_t *end = memchr(data + at, '\f', size - at);
    size_t length = end ? (size_t)(end - data) - at : size - at;
    rk_error error;
    if (i == 0 || length > 0) RK_ASSERT(rk_file_write(folder, files[i], data + at, length, &error));
    at += length + 1;
  }
}

static void remove_in(const char *folder, const char *name) {
  char path[128];
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  (void)remove(path);
}

static void check_printing(rk_value document) {
  rk_buffer text = {0};
  rk_json_write(&text, document, RK_JSON_INDENTED);
  rk_value again;
  rk_error error;
  RK_ASSERT(rk_json_read(rk_buffer_text(&text), text.size, &again, &error));
  RK_ASSERT(rk_equal(document, again));
  rk_release(again);
  rk_buffer_free(&text);
}

static void check_opening(const rk_loaded_game *loaded) {
  rk_world *world = rk_world_create(
      &(rk_world_def){.game = loaded->game, .rules = rk_script_rules(loaded->script), .seed = 1});
  rk_error error;
  if (rk_engine_open(world, rk_nil(), 0, &error)) {
    rk_world_begin_tick(world);
    rk_world_finish_tick(world);
    RK_ASSERT(rk_world_audit(world, &error));
  }
  rk_world_destroy(world);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char folder[] = "/tmp/roomkeep-fuzz-XXXXXX";
  RK_ASSERT(mkdtemp(folder));
  write_files(folder, data, size);
  rk_report report = {0};
  rk_loaded_game *loaded = rk_loader_load(&(rk_load_def){.folder = folder}, &report);
  for (size_t i = 0; i < RK_COUNT(files); i++) remove_in(folder, files[i]);
  remove_in(folder, "mods");
  rmdir(folder);

  RK_ASSERT((loaded == NULL) == (report.errors > 0));
  rk_buffer text = {0};
  rk_report_write(&report, &text);
  rk_buffer_free(&text);
  rk_report_free(&report);
  if (loaded) {
    check_printing(rk_game_document(loaded->game));
    check_opening(loaded);
  }
  rk_loader_destroy(loaded);
  return 0;
}
