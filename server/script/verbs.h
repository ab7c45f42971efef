/* The game's verbs, as the methods and properties of `world`. */
#pragma once

#include "script/handles.h"

/* Adds a function for each of the game's verbs, and a marker for each of its properties, to the
 * two tables on top of the stack. */
void rk_lua_add_verbs(lua_State *lua, const rk_game *game);

/* Pushes what a marker from rk_lua_add_verbs reads as. */
int rk_lua_read_property(lua_State *lua, rk_lua_world *home, int marker);
