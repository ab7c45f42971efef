#include "script/lists.h"

/* Their addresses are keys in the registry. */
static const char list_metatable = 'l', keeper_metatable = 'k', latest_keeper = 'n';

#define SOURCE_TAG UINT64_C(0x726b2d7669657773)

/* A view is an empty table with a metatable of its own, which holds this at SOURCE and each item
 * that was read at its place. The view stays empty so that every write to it is noticed. */
typedef struct source {
  uint64_t tag;
  rk_growing_list *list;
  size_t count;
  rk_lua_pusher *push;
} source;

enum { SOURCE = 0 };

/* A keeper is a userdata that holds one reference to a list. A finalizer is dear, so all the views
 * of a list share one keeper, as the user value of their sources. */
static int release_kept(lua_State *lua) {
  rk_growing_list_release(*(rk_growing_list **)lua_touserdata(lua, 1));
  return 0;
}

void rk_lua_lists_open(lua_State *lua) {
  lua_newtable(lua);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &list_metatable);
  lua_newtable(lua);
  lua_pushcfunction(lua, release_kept);
  lua_setfield(lua, -2, "__gc");
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &keeper_metatable);
}

void rk_lua_mark_list(lua_State *lua) {
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &list_metatable);
  lua_setmetatable(lua, -2);
}

const rk_growing_list *rk_lua_open_view(lua_State *lua, int index, size_t *count) {
  if (!lua_getmetatable(lua, index)) return NULL;
  lua_rawgeti(lua, -1, SOURCE);
  const source *found = lua_touserdata(lua, -1);
  bool is_view = found && found->tag == SOURCE_TAG;
  lua_pop(lua, is_view ? 1 : 2);
  if (!is_view) return NULL;
  *count = found->count;
  return found->list;
}

bool rk_lua_is_list(lua_State *lua, int index) {
  if (!lua_getmetatable(lua, index)) return false;
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &list_metatable);
  bool marked = lua_rawequal(lua, -1, -2);
  lua_pop(lua, 2);
  size_t count = 0;
  if (marked || !rk_lua_open_view(lua, index, &count)) return marked;
  lua_pop(lua, 1);
  return true;
}

/* Pushes the item at a place. The table of those that were read is on top of the stack. */
static void push_item(lua_State *lua, const rk_growing_list *list, size_t place) {
  if (lua_rawgeti(lua, -1, (lua_Integer)place) != LUA_TNIL) return;
  lua_rawgeti(lua, -2, SOURCE);
  const source *own = lua_touserdata(lua, -1);
  lua_pop(lua, 2);
  own->push(lua, rk_list_at(list->items, place - 1));
  lua_pushvalue(lua, -1);
  lua_rawseti(lua, -3, (lua_Integer)place);
}

void rk_lua_fill_view(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  size_t count = 0;
  const rk_growing_list *list =
      lua_istable(lua, index) ? rk_lua_open_view(lua, index, &count) : NULL;
  if (!list) return;
  for (size_t place = 1; place <= count; place++) {
    push_item(lua, list, place);
    lua_rawseti(lua, index, (lua_Integer)place);
  }
  lua_pushvalue(lua, index);
  rk_lua_mark_list(lua);
  lua_pop(lua, 2);
}

static int view_index(lua_State *lua) {
  size_t count = 0;
  const rk_growing_list *list = rk_lua_open_view(lua, 1, &count);
  lua_Integer place = lua_type(lua, 2) == LUA_TNUMBER ? lua_tointeger(lua, 2) : 0;
  if (!list || place < 1 || place > (lua_Integer)count) return 0;
  push_item(lua, list, (size_t)place);
  return 1;
}

static int view_length(lua_State *lua) {
  size_t count = 0;
  rk_lua_open_view(lua, 1, &count);
  lua_pushinteger(lua, (lua_Integer)count);
  return 1;
}

static int view_assign(lua_State *lua) {
  rk_lua_fill_view(lua, 1);
  lua_rawset(lua, 1);
  return 0;
}

static void push_keeper(lua_State *lua, rk_growing_list *list) {
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &latest_keeper);
  rk_growing_list **kept = lua_touserdata(lua, -1);
  if (kept && *kept == list) return;
  lua_pop(lua, 1);
  kept = lua_newuserdatauv(lua, sizeof(rk_growing_list *), 0);
  *kept = list;
  list->references++;
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &keeper_metatable);
  lua_setmetatable(lua, -2);
  lua_pushvalue(lua, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &latest_keeper);
}

void rk_lua_push_view(lua_State *lua, rk_growing_list *list, size_t count, rk_lua_pusher *push) {
  static const luaL_Reg events[] = {
      {"__index", view_index}, {"__len", view_length}, {"__newindex", view_assign}, {0}};
  luaL_checkstack(lua, 8, NULL);
  lua_newtable(lua);
  lua_createtable(lua, 0, 4);
  luaL_setfuncs(lua, events, 0);
  source *own = lua_newuserdatauv(lua, sizeof *own, 1);
  *own = (source){SOURCE_TAG, list, count, push};
  push_keeper(lua, list);
  lua_setiuservalue(lua, -2, 1);
  lua_rawseti(lua, -2, SOURCE);
  lua_setmetatable(lua, -2);
}

int rk_lua_table_list(lua_State *lua) {
  lua_settop(lua, 1);
  if (lua_isnil(lua, 1)) {
    lua_newtable(lua);
    lua_replace(lua, 1);
  }
  luaL_checktype(lua, 1, LUA_TTABLE);
  if (rk_lua_is_list(lua, 1)) return 1;
  if (lua_getmetatable(lua, 1))
    return luaL_error(lua, "table.list takes a table with no metatable. Copy the items into one.");
  rk_lua_mark_list(lua);
  return 1;
}
