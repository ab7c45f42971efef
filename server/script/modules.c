#include "script/modules.h"

#include "base/text.h"
#include "schema/lookalikes.h"
#include "script/weak.h"

#include <string.h>

typedef struct trickle {
  const char *bytes;
  size_t size, read;
} trickle;

static const char *read_one_byte(lua_State *lua, void *context, size_t *size) {
  (void)lua;
  trickle *source = context;
  *size = source->read < source->size;
  source->read += *size;
  return source->bytes + source->read - *size;
}

/* Where Lua's message shows the first byte of a character as '<\194>', or a string that a curly
 * quote should have closed, this replaces it with one that names the character. Lua tells no
 * column, so the file is compiled again a byte at a time, to see where the compiler stops. */
static void name_stray_character(lua_State *lua, const char *bytes, size_t size) {
  const char *message = lua_tostring(lua, -1);
  size_t place = rk_place_length(message);
  bool unclosed = strstr(message, "unfinished string") != NULL;
  if (!place || !(unclosed || strstr(message, " near '<\\"))) return;
  trickle source = {bytes, size};
  lua_load(lua, read_one_byte, &source, "=", "t");
  lua_pop(lua, 1);
  /* It has read one byte past the character's first, or the end of the string's line. */
  size_t at = source.read < 2 ? 0 : source.read - 2;
  rk_character found = rk_character_at(bytes + at, size - at);
  while (unclosed && found.kind != RK_CURLY_QUOTE && at > 0 && bytes[at - 1] != '\n') {
    at--;
    found = rk_character_at(bytes + at, size - at);
  }
  if (unclosed ? found.kind != RK_CURLY_QUOTE : found.bytes == 1) return;
  rk_error words;
  if (found.kind)
    rk_lookalike_explain(found, &words);
  else
    rk_fail(&words, "not ASCII (U+%04X). Lua takes it only in a string or a comment.",
            (unsigned)found.point);
  rk_fail(&words, "%.*s\"%.*s\" is %s", (int)place, message, (int)found.bytes, bytes + at,
          words.message);
  lua_pushstring(lua, words.message);
}

void rk_modules_compile(lua_State *lua, const char *path, const char *bytes, size_t size) {
  if (size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0) {
    bytes += 3;
    size -= 3;
  }
  rk_weak_note_source(lua, bytes, size);
  /* As text alone: Lua does not check compiled code. */
  int status = luaL_loadbufferx(lua, bytes, size, lua_pushfstring(lua, "@%s", path), "t");
  if (status == LUA_ERRSYNTAX) name_stray_character(lua, bytes, size);
  if (status != LUA_OK) lua_error(lua);
  lua_remove(lua, -2);
}

static unsigned first_line_not_utf8(const char *bytes, size_t size) {
  unsigned line = 1;
  for (const char *end; (end = memchr(bytes, '\n', size)); line++) {
    if (!rk_is_utf8(bytes, (size_t)(end - bytes))) break;
    size -= (size_t)(end + 1 - bytes);
    bytes = end + 1;
  }
  return line;
}

static rk_source_result read_file(const rk_modules *modules, const char *path, rk_value *text,
                                  rk_error *error) {
  *text = rk_retain(rk_map_get(modules->given, path));
  if (text->type == RK_TEXT) return RK_SOURCE_READ;
  if (!modules->read) return RK_SOURCE_MISSING;

  rk_buffer source = {0};
  rk_source_result result = modules->read(modules->read_context, path, &source, error);
  const char *bytes = rk_buffer_text(&source);
  if (result == RK_SOURCE_FAILED) {
    rk_fail(error, "%s:1: %s", path, error->message);
  } else if (result == RK_SOURCE_READ && !rk_is_utf8(bytes, source.size)) {
    rk_fail(error, "%s:%u: this line is not UTF-8 text. Save the file as UTF-8.", path,
            first_line_not_utf8(bytes, source.size));
    result = RK_SOURCE_FAILED;
  } else if (result == RK_SOURCE_READ) {
    rk_replace(text, rk_text_sized(bytes, source.size));
  }
  rk_buffer_free(&source);
  return result;
}

bool rk_modules_load(lua_State *lua, rk_modules *modules, const char *path) {
  rk_value text = rk_nil();
  rk_error error;
  rk_source_result result = read_file(modules, path, &text, &error);
  if (result != RK_SOURCE_READ) rk_release(text);
  if (result == RK_SOURCE_MISSING) return false;
  if (result == RK_SOURCE_FAILED) return rk_vm_throw(lua, error.message);
  rk_map_put(&modules->loaded, rk_text(path), text);
  if (rk_map_count(modules->loaded) > RK_SCRIPT_FILES_MAX)
    luaL_error(lua, "a game has at most %d Lua files", RK_SCRIPT_FILES_MAX);
  if (text.size > RK_SCRIPT_SOURCE_BYTES_MAX)
    return rk_vm_throw(lua, lua_pushfstring(lua, "%s:1: the file is over %d KiB. Split it up.",
                                            path, RK_SCRIPT_SOURCE_BYTES_MAX / 1024));
  rk_modules_compile(lua, path, text.text, text.size);
  return true;
}

/* Pushes the path of the module that the first argument names. */
static const char *push_path(lua_State *lua) {
  size_t size = 0;
  const char *name = luaL_checklstring(lua, 1, &size);
  bool valid = size + sizeof ".lua" - 1 <= RK_SCRIPT_PATH_BYTES_MAX;
  for (size_t start = 0, end = 0; valid && end <= size; end++) {
    if (end < size && name[end] != '.' && name[end] != '/') continue;
    valid = rk_is_slug(name + start, end - start);
    start = end + 1;
  }
  if (!valid)
    luaL_error(lua,
               "\"%s\" is not a module's name. Join parts of A-Z a-z 0-9 _ - with dots, as in "
               "require(\"shop.prices\") for shop/prices.lua.",
               name);
  luaL_gsub(lua, name, ".", "/");
  lua_pushliteral(lua, ".lua");
  lua_concat(lua, 2);
  return lua_tostring(lua, -1);
}

/* Upvalues: the modules, and by path what each answered. While one loads, that is the first. */
static int require_module(lua_State *lua) {
  rk_modules *modules = lua_touserdata(lua, lua_upvalueindex(1));
  const int answers = lua_upvalueindex(2);
  const char *path = push_path(lua);
  int known = lua_getfield(lua, answers, path);
  if (known == LUA_TLIGHTUSERDATA)
    return luaL_error(lua, "%s requires itself, through a cycle of modules, or it failed", path);
  rk_vm *vm = rk_vm_of(lua);
  if (vm->world) rk_note_reads(vm->world, RK_READS_ANYTHING); /* A module may keep state. */
  if (known != LUA_TNIL) return 1;
  if (vm->frozen)
    return luaL_error(lua, "%s was not loaded with the game. Require it at the top of the file.",
                      path);
  /* Were predicted.lua to require the rules, every page would be sent them. */
  if (vm->budgeted && (strcmp(path, "rules.lua") == 0 || strcmp(path, "predicted.lua") == 0))
    return luaL_error(lua, "%s cannot be required. Move what is shared into a module.", path);
  if (!rk_modules_load(lua, modules, path))
    return luaL_error(lua, "there is no module \"%s\": the game's folder has no %s",
                      lua_tostring(lua, 1), path);
  lua_pushlightuserdata(lua, modules);
  lua_setfield(lua, answers, path);
  lua_pushvalue(lua, 1);
  lua_call(lua, 1, 1);
  if (lua_isnil(lua, -1)) lua_pushboolean(lua, true);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, answers, path);
  return 1;
}

void rk_modules_open(lua_State *lua, rk_modules *modules) {
  lua_pushlightuserdata(lua, modules);
  lua_newtable(lua);
  lua_pushcclosure(lua, require_module, 2);
  lua_setglobal(lua, "require");
}
