/* The libraries that a script has. Each gives the same answer on every run, and each charges the
 * budget for the work that it does in C. Every function here may throw. */
#pragma once

#include "script/vm.h"

/* Fills the globals. They, and the libraries, refuse assignment once the VM is frozen. */
void rk_sandbox_open(lua_State *lua);

/* Replaces the table on top of the stack with a view of it that is read-only once the VM is
 * frozen. `prefix` stands before a key in the refusal, and must outlive the VM. */
void rk_sandbox_guard(lua_State *lua, const char *prefix);

/* If the table at `index` is such a view, pushes the table behind it and returns true. */
bool rk_sandbox_push_guarded(lua_State *lua, int index);

/* Pushes what `tostring` returns: never an address. */
const char *rk_sandbox_push_text(lua_State *lua, int index);

/* Pushes the arguments as `print` joins them. */
const char *rk_sandbox_push_line(lua_State *lua);

/* `pairs`, `next` and `table.sort`. */
int rk_ordered_pairs(lua_State *lua);
int rk_ordered_next(lua_State *lua);
int rk_stable_sort(lua_State *lua);

/* Pushes a list of the keys of the table at `index`, in the order of `pairs`. */
void rk_push_ordered_keys(lua_State *lua, int index);

/* Each charges for the call of `string.find`, `match`, `gmatch` or `gsub` whose arguments are on
 * the stack, before it is made. */
void rk_charge_find(lua_State *lua);
void rk_charge_match(lua_State *lua);
void rk_charge_gmatch(lua_State *lua);
void rk_charge_gsub(lua_State *lua);
