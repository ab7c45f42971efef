#include "tools/types/folder.h"

#include "daemon/embedded.h"
#include "loader/files.h"
#include "tools/types/generators.h"

#include <string.h>

/* Copies each embedded file under `from` to the same path under `to`. */
static bool copy_embedded(const char *from, const char *folder, const char *to, bool replace,
                          rk_error *error) {
  bool written = true;
  for (const rk_embedded_file *file = rk_embedded_files; written && file->path; file++) {
    if (strncmp(file->path, from, strlen(from)) != 0) continue;
    rk_buffer name = {0};
    rk_buffer_printf(&name, "%s%s", to, file->path + strlen(from));
    if (replace || !rk_file_exists(folder, rk_buffer_text(&name)))
      written = rk_file_write(folder, rk_buffer_text(&name), file->bytes, file->size, error);
    rk_buffer_free(&name);
  }
  return written;
}

bool rk_types_write_folder(const rk_game *game, const char *folder, rk_error *error) {
  static const struct {
    const char *name;
    void (*write)(const rk_game *game, rk_buffer *out);
  } generated[] = {
      {"types/game.lua", rk_types_write_lua},
      {"types/game.d.ts", rk_types_write_typescript},
      {"types/game.schema.json", rk_types_write_game_schema},
      {"types/mod.schema.json", rk_types_write_mod_schema},
  };
  bool written = true;
  for (size_t i = 0; written && i < RK_COUNT(generated); i++) {
    rk_buffer text = {0};
    generated[i].write(game, &text);
    written = rk_file_write(folder, generated[i].name, text.bytes, text.size, error);
    rk_buffer_free(&text);
  }
  return written &&
         copy_embedded("server/tools/types/declarations/", folder, "types/", true, error) &&
         copy_embedded("build/declarations/", folder, "types/roomkeep/", true, error) &&
         copy_embedded("server/tools/types/editor/", folder, "", false, error);
}
