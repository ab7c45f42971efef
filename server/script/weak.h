/* A weak table loses entries whenever the collector happens to run, so rules that read one would
 * differ from run to run. Here it keeps them, until memory runs short.
 *
 * `__mode` can be assigned at any time, even after `setmetatable`, and nothing hears of that. So in
 * a game that names it, Lua's collector never starts by itself. It runs before a call, with each
 * metatable's `__mode` out of its sight. Only the collection that a memory limit forces sees them.
 *
 * Every function here may throw. */
#pragma once

#include "script/vm.h"

void rk_weak_open(lua_State *lua);

/* Call it with each file's text, before the file runs. */
void rk_weak_note_source(lua_State *lua, const char *bytes, size_t size);

/* Call it with each table that a script is about to use as a metatable. */
void rk_weak_note_metatable(lua_State *lua, int index);

/* Call it before each call of a script's function. It collects, if that is due. */
void rk_weak_collect(lua_State *lua);
