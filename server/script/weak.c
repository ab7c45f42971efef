#include "script/weak.h"

#include <string.h>

enum { SLACK_BYTES = 256 * 1024 };

/* Their addresses are keys in the registry: of a weak table from each metatable to true, or to its
 * `__mode` while that is hidden; and of the size at which to collect next. */
static const char metatables = 'm', collect_bytes = 'c';

static const char mode[] = "__mode";

static bool collects_by_itself(lua_State *lua) { return !rk_vm_of(lua)->collects_by_hand; }

static void take_over(lua_State *lua) {
  if (!rk_vm_of(lua)->budgeted || !collects_by_itself(lua)) return;
  /* A change of mode collects, so make it now, and not when loading ends. */
  lua_gc(lua, LUA_GCGEN, 0, 0);
  lua_gc(lua, LUA_GCSTOP);
  rk_vm_of(lua)->collects_by_hand = true;
}

void rk_weak_open(lua_State *lua) {
  lua_newtable(lua);
  lua_newtable(lua);
  lua_pushliteral(lua, "k");
  lua_setfield(lua, -2, mode);
  lua_setmetatable(lua, -2);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &metatables);
}

void rk_weak_note_source(lua_State *lua, const char *bytes, size_t size) {
  for (size_t at = 0; at + strlen(mode) <= size; at++) {
    if (memcmp(bytes + at, mode, strlen(mode)) != 0) continue;
    take_over(lua);
    return;
  }
}

/* Pushes the table's own `__mode`, and returns whether it is text. */
static bool push_mode(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  lua_pushstring(lua, mode);
  return lua_rawget(lua, index) == LUA_TSTRING;
}

/* Sets the `__mode` of the table at `index` to the value on top of the stack, and pops that. */
static void set_mode(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  lua_pushstring(lua, mode);
  lua_insert(lua, -2);
  lua_rawset(lua, index);
}

void rk_weak_note_metatable(lua_State *lua, int index) {
  const rk_vm *vm = rk_vm_of(lua);
  if (!vm->budgeted) return;
  if (push_mode(lua, index)) take_over(lua);
  lua_pop(lua, 1);
  /* While the game loads, a file that names `__mode` may be yet to come. */
  if (vm->frozen && collects_by_itself(lua)) return;
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &metatables);
  lua_pushvalue(lua, index);
  lua_pushboolean(lua, true);
  lua_rawset(lua, -3);
  lua_pop(lua, 1);
}

/* Both change only keys that exist, and so allocate nothing. `known` is the table of metatables. */
static void hide_modes(lua_State *lua, int known) {
  for (lua_pushnil(lua); lua_next(lua, known); lua_settop(lua, known + 1)) {
    lua_copy(lua, -2, -1);
    if (!push_mode(lua, -1)) continue;
    lua_rawset(lua, known);
    lua_pushboolean(lua, false);
    set_mode(lua, -2);
  }
}

static void show_modes(lua_State *lua, int known) {
  for (lua_pushnil(lua); lua_next(lua, known); lua_settop(lua, known + 1)) {
    if (lua_type(lua, -1) != LUA_TSTRING) continue;
    set_mode(lua, -2);
    lua_pushvalue(lua, -1);
    lua_pushboolean(lua, true);
    lua_rawset(lua, known);
  }
}

void rk_weak_collect(lua_State *lua) {
  if (collects_by_itself(lua)) return;
  const rk_vm *vm = rk_vm_of(lua);
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &collect_bytes);
  bool due = (lua_Integer)vm->bytes > lua_tointeger(lua, -1);
  lua_pop(lua, 1);
  if (!due) return;
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &metatables);
  int known = lua_gettop(lua);
  hide_modes(lua, known);
  lua_gc(lua, LUA_GCCOLLECT);
  show_modes(lua, known);
  lua_pop(lua, 1);
  lua_pushinteger(lua, 2 * (lua_Integer)vm->bytes + SLACK_BYTES);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &collect_bytes);
}
