/* Lua has one kind of table, so a metatable tells what else the engine knows of a list: that it is
 * one, even when empty, or that it is a view whose items are copied only as they are read. Scripts
 * never see either metatable. */
#pragma once

#include "script/vm.h"
#include "world/growing_list.h"

/* Call it once for each VM, before any list is pushed. It may throw. */
void rk_lua_lists_open(lua_State *lua);

/* Marks the table on top of the stack as a list. */
void rk_lua_mark_list(lua_State *lua);

/* Whether the table is a marked list or a view. It needs two free slots, and never throws. */
bool rk_lua_is_list(lua_State *lua, int index);

typedef void rk_lua_pusher(lua_State *lua, rk_value item);

/* Pushes a view of the list's first `count` items, which `push` will copy. It may throw. */
void rk_lua_push_view(lua_State *lua, rk_growing_list *list, size_t count, rk_lua_pusher *push);

/* For a view: pushes a table of the items that the script has read, by their places, and returns
 * the list, with the view's length in `count`. For any other table it pushes nothing, and returns
 * NULL. It needs two free slots, and never throws. */
const rk_growing_list *rk_lua_open_view(lua_State *lua, int index, size_t *count);

/* Makes a view an ordinary list, for a function that ignores metatables. It does nothing to any
 * other value. It may throw. */
void rk_lua_fill_view(lua_State *lua, int index);

/* `table.list`. */
int rk_lua_table_list(lua_State *lua);
