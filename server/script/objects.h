/* What a script can do with `world` and with a handle: their methods and fields. */
#pragma once

#include "script/handles.h"

/* Makes a `world` with the game's verbs. It may throw, and leaves nothing on the stack. */
rk_lua_world *rk_lua_world_create(lua_State *lua, const rk_game *game);

/* Puts the room's `deltaSeconds` where Lua finds it without a call into C. It may throw. */
void rk_lua_cache_constants(lua_State *lua, rk_lua_world *home);

/* Throws `<owner> has no "<name>"`, with the nearest key of the tables from `first` to the top. */
int rk_lua_throw_unknown(lua_State *lua, const char *owner, int name, int first);
