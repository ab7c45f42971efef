/* Lua walks a table in the order of hashes that it seeds afresh for each state, and sorts with a
 * pivot that it takes from the clock. These give one order on every run: numbers, then strings,
 * booleans, entities by id, and last tables and functions in the order in which they were made. */
#include "script/handles.h"
#include "script/lists.h"
#include "script/sandbox.h"

#include <math.h>
#include <string.h>

typedef enum key_class { KEY_NUMBER, KEY_STRING, KEY_BOOLEAN, KEY_ENTITY, KEY_OBJECT } key_class;

typedef struct table_key {
  key_class class;
  double number;
  int64_t tie;       /* Tells apart those that `number` does not. */
  const char *bytes; /* A string's, of which there are `tie`. */
  lua_Integer found; /* Its place in Lua's own order. */
} table_key;

static table_key read_key(lua_State *lua, int index) {
  switch (lua_type(lua, index)) {
    case LUA_TNUMBER:
      return (table_key){KEY_NUMBER, lua_tonumber(lua, index), .tie = lua_tointeger(lua, index)};
    case LUA_TSTRING:
      return (table_key){KEY_STRING, .tie = (int64_t)lua_rawlen(lua, index),
                         .bytes = lua_tostring(lua, index)};
    case LUA_TBOOLEAN: return (table_key){KEY_BOOLEAN, .tie = lua_toboolean(lua, index)};
    default: break;
  }
  const rk_lua_entity *entity = rk_lua_to_entity(lua, index);
  if (entity)
    return (table_key){KEY_ENTITY, (double)entity->handle.id,
                       .tie = (int64_t)entity->handle.generation};
  if (rk_lua_to_world(lua, index)) return (table_key){.class = KEY_ENTITY};
  if (lua_isuserdata(lua, index) || lua_iscfunction(lua, index))
    luaL_error(lua, "a table with a built-in %s as a key has no order", luaL_typename(lua, index));
  return (table_key){KEY_OBJECT, .tie = (int64_t)rk_vm_birth(lua, index)};
}

static int compare_keys(const void *left, const void *right) {
  const table_key *a = left, *b = right;
  if (a->class != b->class) return a->class < b->class ? -1 : 1;
  if (a->number != b->number) return a->number < b->number ? -1 : 1;
  int order = a->bytes && b->bytes
                  ? memcmp(a->bytes, b->bytes, (size_t)(a->tie < b->tie ? a->tie : b->tie))
                  : 0;
  return order ? order : (a->tie > b->tie) - (a->tie < b->tie);
}

void rk_push_ordered_keys(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  rk_lua_fill_view(lua, index);
  lua_createtable(lua, (int)lua_rawlen(lua, index) & 0xFFFF, 0);
  int found = lua_gettop(lua), count = 0;
  bool sequence = true;
  for (lua_pushnil(lua); lua_next(lua, index);) {
    lua_copy(lua, -2, -1);
    count++;
    sequence = sequence && lua_isinteger(lua, -1) && lua_tointeger(lua, -1) == count;
    lua_rawseti(lua, found, count);
  }
  rk_vm_charge(lua, sequence ? count : count * (1 + log2(count)));
  if (sequence) return;

  table_key *keys = lua_newuserdatauv(lua, (size_t)count * sizeof *keys, 0);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(lua, found, i + 1);
    keys[i] = read_key(lua, -1);
    keys[i].found = i + 1;
    lua_pop(lua, 1);
  }
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  lua_createtable(lua, count, 0);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(lua, found, keys[i].found);
    lua_rawseti(lua, -2, i + 1);
  }
  lua_replace(lua, found);
  lua_pop(lua, 1);
}

/* Upvalues: the table, its keys, and how many have been passed. One that was cleared meanwhile
 * is skipped. */
static int next_pair(lua_State *lua) {
  lua_Integer passed = lua_tointeger(lua, lua_upvalueindex(3));
  while (lua_rawgeti(lua, lua_upvalueindex(2), ++passed) != LUA_TNIL) {
    lua_pushvalue(lua, -1);
    if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) {
      lua_pushinteger(lua, passed);
      lua_replace(lua, lua_upvalueindex(3));
      return 2;
    }
    lua_pop(lua, 2);
  }
  return 1;
}

int rk_ordered_pairs(lua_State *lua) {
  lua_settop(lua, 1);
  if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 3);
    return 3;
  }
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_pushvalue(lua, 1);
  rk_push_ordered_keys(lua, 1);
  lua_pushinteger(lua, 0);
  lua_pushcclosure(lua, next_pair, 3);
  lua_pushvalue(lua, 1);
  lua_pushnil(lua);
  return 3;
}

/* It has nowhere to keep its place, so each call looks through the whole table. */
int rk_ordered_next(lua_State *lua) {
  enum { TABLE = 1, AFTER, BEST };
  enum { NEXT_KEY_WORK = 5 }; /* The room's cost for each key, beyond the call's instructions. */
  luaL_checktype(lua, TABLE, LUA_TTABLE);
  rk_lua_fill_view(lua, TABLE);
  lua_settop(lua, AFTER);
  lua_pushnil(lua);
  bool first = lua_isnil(lua, AFTER);
  table_key after = first ? (table_key){0} : read_key(lua, AFTER), best = {0};
  size_t count = 0;
  for (lua_pushnil(lua); lua_next(lua, TABLE); count++) {
    lua_pop(lua, 1);
    table_key key = read_key(lua, -1);
    if (!first && compare_keys(&key, &after) <= 0) continue;
    if (!lua_isnil(lua, BEST) && compare_keys(&key, &best) >= 0) continue;
    best = key;
    lua_copy(lua, -1, BEST);
  }
  rk_vm_of(lua)->meter->work += count * NEXT_KEY_WORK;
  rk_vm_charge(lua, (double)count);
  if (lua_isnil(lua, BEST)) return 1;
  lua_pushvalue(lua, BEST);
  lua_rawget(lua, TABLE);
  return 2;
}

enum { SORT_LIST = 1, SORT_LESS, SORT_FROM, SORT_INTO };

static bool goes_before(lua_State *lua, lua_Integer a, lua_Integer b) {
  bool custom = !lua_isnil(lua, SORT_LESS);
  if (custom) lua_pushvalue(lua, SORT_LESS);
  lua_rawgeti(lua, SORT_FROM, a);
  lua_rawgeti(lua, SORT_FROM, b);
  if (custom) lua_call(lua, 2, 1);
  bool before = custom ? lua_toboolean(lua, -1) : lua_compare(lua, -2, -1, LUA_OPLT);
  lua_settop(lua, SORT_INTO);
  return before;
}

static void merge(lua_State *lua, lua_Integer start, lua_Integer middle, lua_Integer end) {
  lua_Integer left = start, right = middle;
  for (lua_Integer at = start; at < end; at++) {
    bool from_right = left == middle || (right < end && goes_before(lua, right, left));
    lua_rawgeti(lua, SORT_FROM, from_right ? right++ : left++);
    lua_rawseti(lua, SORT_INTO, at);
  }
}

/* Ties keep the order that they had. */
int rk_stable_sort(lua_State *lua) {
  luaL_checktype(lua, SORT_LIST, LUA_TTABLE);
  if (!lua_isnoneornil(lua, SORT_LESS)) luaL_checktype(lua, SORT_LESS, LUA_TFUNCTION);
  lua_settop(lua, SORT_LESS);
  lua_Integer count = luaL_len(lua, SORT_LIST);
  if (count < 2) return 0;
  luaL_argcheck(lua, count < INT32_MAX, SORT_LIST, "the list is too long");
  double comparisons = (double)count * log2((double)count);
  rk_vm_charge(lua, comparisons);
  if (count > 1) rk_vm_of(lua)->meter->work += (uint64_t)comparisons * RK_ITEM_WORK;
  lua_createtable(lua, (int)count, 0);
  lua_createtable(lua, (int)count, 0);
  for (lua_Integer i = 1; i <= count; i++) {
    lua_geti(lua, SORT_LIST, i);
    lua_rawseti(lua, SORT_FROM, i);
  }
  lua_Integer end = count + 1;
  for (lua_Integer run = 1; run < count; run *= 2) {
    for (lua_Integer at = 1; at < end; at += 2 * run)
      merge(lua, at, at + run < end ? at + run : end, at + 2 * run < end ? at + 2 * run : end);
    lua_insert(lua, SORT_FROM);
  }
  for (lua_Integer i = 1; i <= count; i++) {
    lua_rawgeti(lua, SORT_FROM, i);
    lua_seti(lua, SORT_LIST, i);
  }
  return 0;
}
