#include "script/purity.h"

#include "script/sandbox.h"

enum {
  DEPTH_MAX = 32,
  SEEN = 2,                   /* The stack index of a set of all that the survey has met. */
  TYPE_INTEGER = LUA_NUMTYPES /* 1 and 1.0 are equal, and yet they print differently. */
};

typedef struct survey {
  rk_purity *purity;
  int function;
} survey;

/* Fills in the type and the bits of the value on top of the stack. */
static void describe_top(lua_State *lua, rk_watched_upvalue *upvalue) {
  upvalue->type = lua_isinteger(lua, -1) ? TYPE_INTEGER : lua_type(lua, -1);
  if (upvalue->type == TYPE_INTEGER) {
    upvalue->bits = (uint64_t)lua_tointeger(lua, -1);
  } else if (upvalue->type == LUA_TNUMBER) {
    double number = lua_tonumber(lua, -1);
    memcpy(&upvalue->bits, &number, sizeof number);
  } else if (upvalue->type == LUA_TBOOLEAN) {
    upvalue->bits = (uint64_t)lua_toboolean(lua, -1);
  } else {
    upvalue->bits = (uintptr_t)lua_topointer(lua, -1);
  }
}

static bool is_first_sight(lua_State *lua, const void *address) {
  bool first = lua_rawgetp(lua, SEEN, address) == LUA_TNIL;
  lua_pop(lua, 1);
  lua_pushboolean(lua, true);
  lua_rawsetp(lua, SEEN, address);
  return first;
}

/* This and the next three look at the value on top of the stack, and leave it there. After a return
 * of false the stack is of no further use. */
static bool is_fixed(lua_State *lua, rk_purity *purity, int depth);

static bool has_fixed_entries(lua_State *lua, rk_purity *purity, int depth) {
  for (lua_pushnil(lua); lua_next(lua, -2);) {
    if (!is_fixed(lua, purity, depth + 1)) return false;
    lua_pop(lua, 1);
    if (!is_fixed(lua, purity, depth + 1)) return false;
  }
  return true;
}

static bool has_fixed_upvalues(lua_State *lua, rk_purity *purity, int depth) {
  for (int number = 1; lua_getupvalue(lua, -1, number); number++, lua_pop(lua, 1)) {
    if (!is_first_sight(lua, lua_upvalueid(lua, -2, number))) continue;
    if (purity->count == RK_WATCHED_UPVALUES_MAX) return false;
    lua_pushvalue(lua, -2);
    rk_watched_upvalue *upvalue = &purity->upvalues[purity->count++];
    *upvalue = (rk_watched_upvalue){luaL_ref(lua, LUA_REGISTRYINDEX), number};
    describe_top(lua, upvalue);
    /* The first value is kept alive, so that no other comes to have its address. */
    lua_pushvalue(lua, -1);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    if (!is_fixed(lua, purity, depth + 1)) return false;
  }
  return true;
}

/* An iterator keeps its place in its upvalues. The engine's other functions have none, or start
 * with a pointer to what they stand for. */
static bool is_stateless(lua_State *lua) {
  if (!lua_getupvalue(lua, -1, 1)) return true;
  bool stateless = lua_islightuserdata(lua, -1);
  lua_pop(lua, 1);
  return stateless;
}

static bool is_fixed(lua_State *lua, rk_purity *purity, int depth) {
  int type = lua_type(lua, -1);
  if (type == LUA_TNIL || type == LUA_TBOOLEAN || type == LUA_TNUMBER || type == LUA_TSTRING)
    return true;
  if (depth > DEPTH_MAX || !lua_checkstack(lua, 8)) return false;
  if (lua_iscfunction(lua, -1)) return is_stateless(lua);
  if (!is_first_sight(lua, lua_topointer(lua, -1))) return true;
  if (type == LUA_TFUNCTION) return has_fixed_upvalues(lua, purity, depth);
  if (type != LUA_TTABLE || !rk_sandbox_push_guarded(lua, -1) ||
      !has_fixed_entries(lua, purity, depth))
    return false;
  lua_pop(lua, 1);
  return true;
}

static int run_survey(lua_State *lua) {
  const survey *self = lua_touserdata(lua, 1);
  lua_newtable(lua);
  /* Any text leads to the string library, to which a game may have added while it loaded. */
  lua_pushliteral(lua, "");
  luaL_getmetafield(lua, -1, "__index");
  if (!has_fixed_entries(lua, self->purity, 0)) return 0;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, self->function);
  self->purity->impure = !is_fixed(lua, self->purity, 0);
  return 0;
}

static bool is_unchanged(lua_State *lua, const rk_watched_upvalue *first) {
  rk_watched_upvalue now;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, first->function);
  lua_getupvalue(lua, -1, first->number);
  describe_top(lua, &now);
  lua_pop(lua, 2);
  return now.type == first->type && now.bits == first->bits;
}

bool rk_purity_holds(rk_purity *purity, rk_vm *vm, int function) {
  if (purity->impure) return false;
  if (!purity->surveyed) {
    rk_error error;
    purity->surveyed = purity->impure = true;
    rk_vm_run(vm, run_survey, &(survey){purity, function}, &error);
  } else if (purity->checked_runs != vm->runs) {
    for (size_t i = 0; !purity->impure && i < purity->count; i++)
      purity->impure = !is_unchanged(vm->lua, &purity->upvalues[i]);
  }
  purity->checked_runs = vm->runs;
  return !purity->impure;
}
