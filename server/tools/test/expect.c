/* `expect(actual, expected)`: a deep comparison that says where the two differ. */
#include "tools/test/suite.h"

#include "script/sandbox.h"

#include <stdio.h>

enum { DEPTH_MAX = 64, SHOWN_DEPTH_MAX = 5, SHOWN_ITEMS_MAX = 16, DIFFERENCES_MAX = 5 };

static void push_shown(lua_State *lua, int index, int depth);

static void push_shown_number(lua_State *lua, int index) {
  double number = lua_tonumber(lua, index);
  char digits[32];
  (void)snprintf(digits, sizeof digits, "%.14g", number);
  /* Two numbers that differ must not look alike. */
  if (strtod(digits, NULL) != number) (void)snprintf(digits, sizeof digits, "%.17g", number);
  lua_pushstring(lua, digits);
}

/* Pushes ".name" or "[key]". */
static const char *push_step(lua_State *lua, int key, int depth) {
  if (lua_type(lua, key) == LUA_TSTRING) return lua_pushfstring(lua, ".%s", lua_tostring(lua, key));
  push_shown(lua, key, depth);
  const char *step = lua_pushfstring(lua, "[%s]", lua_tostring(lua, -1));
  lua_remove(lua, -2);
  return step;
}

static void push_shown_table(lua_State *lua, int index, int depth) {
  rk_push_ordered_keys(lua, index);
  int keys = lua_gettop(lua), text = keys + 1, key = keys + 2;
  int count = (int)lua_rawlen(lua, keys);
  lua_pushliteral(lua, "{");
  for (int i = 1; i <= count && i <= SHOWN_ITEMS_MAX; i++) {
    lua_rawgeti(lua, keys, i);
    const char *step = push_step(lua, key, depth + 1);
    bool listed = lua_isinteger(lua, key) && lua_tointeger(lua, key) == i;
    lua_pushvalue(lua, key);
    lua_rawget(lua, index);
    push_shown(lua, lua_gettop(lua), depth + 1);
    lua_pushfstring(lua, "%s%s %s%s%s", lua_tostring(lua, text), i > 1 ? "," : "",
                    listed ? "" : step + (*step == '.'), listed ? "" : " = ",
                    lua_tostring(lua, -1));
    lua_replace(lua, text);
    lua_settop(lua, text);
  }
  if (count > SHOWN_ITEMS_MAX)
    lua_pushfstring(lua, ", and %d more }", count - SHOWN_ITEMS_MAX);
  else
    lua_pushstring(lua, count ? " }" : "}");
  lua_concat(lua, 2);
  lua_remove(lua, keys);
}

static void push_shown(lua_State *lua, int index, int depth) {
  luaL_checkstack(lua, 8, NULL);
  const rk_lua_entity *entity = rk_lua_to_entity(lua, index);
  if (entity)
    lua_pushfstring(lua, "<%s e%I>", rk_text_or(entity->kind, "gone"),
                    (lua_Integer)entity->handle.id);
  else if (lua_type(lua, index) == LUA_TSTRING)
    lua_pushfstring(lua, "\"%s\"", lua_tostring(lua, index));
  else if (lua_type(lua, index) == LUA_TNUMBER)
    push_shown_number(lua, index);
  else if (!lua_istable(lua, index))
    rk_sandbox_push_text(lua, index);
  else if (depth < SHOWN_DEPTH_MAX)
    push_shown_table(lua, index, depth);
  else
    lua_pushliteral(lua, "{...}");
}

typedef struct comparison {
  lua_State *lua;
  int report; /* Where the lines about the differences gather, on the stack. */
  int differences;
} comparison;

static void compare(comparison *both, int actual, int expected, const char *path, int depth);

/* Compares at the keys of `expected` or, with `extra`, at those that only `actual` has. */
static void compare_at_keys(comparison *both, int actual, int expected, bool extra,
                            const char *path, int depth) {
  lua_State *lua = both->lua;
  rk_push_ordered_keys(lua, extra ? actual : expected);
  int keys = lua_gettop(lua), key = keys + 1;
  for (int i = 1; lua_rawgeti(lua, keys, i) != LUA_TNIL; i++, lua_settop(lua, keys)) {
    lua_pushvalue(lua, key);
    lua_rawget(lua, actual);
    lua_pushvalue(lua, key);
    if (lua_rawget(lua, expected) != LUA_TNIL && extra) continue;
    if (lua_rawequal(lua, key + 1, key + 2)) continue;
    const char *inner = lua_pushfstring(lua, "%s%s", path, push_step(lua, key, 0));
    compare(both, key + 1, key + 2, inner, depth + 1);
  }
  lua_settop(lua, keys - 1);
}

static void compare(comparison *both, int actual, int expected, const char *path, int depth) {
  lua_State *lua = both->lua;
  luaL_checkstack(lua, 12, NULL);
  if (lua_compare(lua, actual, expected, LUA_OPEQ)) return;
  if (lua_istable(lua, actual) && lua_istable(lua, expected)) {
    if (depth > DEPTH_MAX) luaL_error(lua, "expect: the tables are nested too deeply, or cyclic");
    compare_at_keys(both, actual, expected, false, path, depth);
    compare_at_keys(both, actual, expected, true, path, depth);
    return;
  }
  if (++both->differences > DIFFERENCES_MAX || depth == 0) return;
  push_shown(lua, expected, 0);
  push_shown(lua, actual, 0);
  lua_pushfstring(lua, "%s\n  at %s: expected %s, got %s", lua_tostring(lua, both->report), path,
                  lua_tostring(lua, -2), lua_tostring(lua, -1));
  lua_replace(lua, both->report);
  lua_pop(lua, 2);
}

int rk_test_expect(lua_State *lua) {
  if (lua_gettop(lua) == 0)
    return luaL_error(lua, "expect takes the actual and the expected value");
  lua_settop(lua, 2);
  lua_pushliteral(lua, "");
  comparison both = {lua, .report = 3};
  compare(&both, 1, 2, "", 0);
  if (both.differences == 0) return 0;
  push_shown(lua, 2, 0);
  push_shown(lua, 1, 0);
  bool tables = lua_istable(lua, 1) && lua_istable(lua, 2);
  return luaL_error(
      lua, tables ? "the tables differ\n  expected %s\n  got      %s%s" : "expected %s, got %s%s",
      lua_tostring(lua, -2), lua_tostring(lua, -1), lua_tostring(lua, both.report));
}
