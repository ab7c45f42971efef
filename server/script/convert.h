/* Values into Lua and out of it. Both ways copy, so a script never holds the world's own data. */
#pragma once

#include "script/handles.h"

enum {
  RK_LUA_FUNCTIONS_MAX = 2,         /* In one verb's arguments. */
  RK_LUA_ITEMS_MAX = 1000000,       /* In one value read from Lua; a shared table counts anew. */
  RK_LUA_TEXT_BYTES_MAX = 16 << 20, /* The same. */
  RK_LUA_SMALL_MAP_PAIRS = 8, /* Up to this many items, reading a number costs no extra work. */
};

/* These may throw, so the value must be borrowed or held. A whole number arrives as an integer.
 * `home` may be NULL for a value with no entity in it. */
void rk_lua_push(lua_State *lua, rk_lua_world *home, rk_value value);

/* What rk_component_view gives, without making it. */
void rk_lua_push_component(lua_State *lua, rk_lua_world *home, const rk_component *component);

/* A function that was passed to a verb. It waits in the verb's own stack frame. */
typedef struct rk_lua_function {
  rk_callback callback;
  lua_State *lua;
  rk_lua_world *home;
  int index;
} rk_lua_function;

typedef struct rk_lua_functions {
  rk_lua_function items[RK_LUA_FUNCTIONS_MAX];
  int count;
  int first_index; /* Of RK_LUA_FUNCTIONS_MAX free slots on the stack. */
} rk_lua_functions;

/* Gives the caller the value at `index`, which a failure's message calls `name`. It never throws.
 * With `functions` it takes those too, and leaves NaN and infinities for a shape to refuse.
 * `home` may be NULL where no entity is expected. Light userdata stands for JSON's null. */
bool rk_lua_read(lua_State *lua, int index, rk_lua_world *home, rk_lua_functions *functions,
                 const char *name, rk_value *value, rk_error *error);

/* Reads a value that is no table, without charging for it or saying why it failed. */
bool rk_lua_peek(lua_State *lua, int index, rk_lua_world *home, rk_value *value);

/* What rk_lua_read charges for so many items, and bytes of keys and text. */
void rk_lua_charge_reading(rk_vm *vm, size_t items, size_t text_bytes);

/* rk_lua_read, with no functions. It throws on failure, and leaves the value with rk_vm_hold. */
rk_value rk_lua_check(lua_State *lua, int index, rk_lua_world *home, const char *name);

/* One call of a callback that is written in Lua. */
typedef struct rk_lua_call {
  rk_lua_world *home;
  const rk_value *args;
  size_t count;
  rk_value *result; /* NULL where it is not wanted. */
} rk_lua_call;

/* Calls the function that stands under `pushed` arguments, with the call's after them. It may
 * throw. If the protected call around it fails all the same, release the result. */
void rk_lua_finish_call(lua_State *lua, const rk_lua_call *call, int pushed);
