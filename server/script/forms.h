/* A script gives a verb a table with the same keys in call after call. So the map that the last
 * call was given is kept as a form, and the next table is decoded straight into it: nothing is
 * allocated or sorted, and only a value that differs is checked against its shape.
 *
 * Whatever does not fit the form is left to rk_lua_read, which finds the words for a mistake. Both
 * ways charge the same work, because which one is taken depends on what other rooms have done. */
#pragma once

#include "script/handles.h"

/* Returns true, and gives the caller the checked map, if the value at `index` fits the parameter's
 * form. It needs two free slots, and never throws. */
bool rk_lua_fill_form(lua_State *lua, int index, rk_lua_world *home, const rk_shape *param,
                      rk_value *map);

/* Offers an argument that the parameter has accepted, as its next form. */
void rk_lua_offer_form(rk_lua_world *home, const rk_shape *param, rk_value argument);

void rk_lua_free_forms(rk_lua_world *home);
