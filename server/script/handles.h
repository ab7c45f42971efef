/* The two kinds of object that a script is given: `world`, and handles of entities. */
#pragma once

#include "base/id_map.h"
#include "script/vm.h"

/* What a `world` object stands for. It lives as long as its VM. A game's VM has one, which stands
 * for each room in turn; a test's has one for each room that it opens. */
typedef struct rk_lua_world {
  uint64_t tag;
  rk_world *world; /* NULL between a game's calls, and once a test's room has closed. */
  const rk_game *game;
  /* References in the registry. */
  int self, handle_metatable, handles, recent_handles, names;
  int recent_count;
  /* Lua has one copy of each short string, and `names` keeps these, so an address is a name. */
  const void *get_name;
  rk_id_map traits;
} rk_lua_world;

typedef struct rk_lua_entity {
  uint64_t tag;
  rk_lua_world *home;
  const rk_world *world; /* Only ever compared: it may be gone. */
  rk_handle handle; /* Its generation is 0 if the entity had gone before the handle was made. */
  rk_value kind, tags;
} rk_lua_entity;

/* Makes a `world` with the game's verbs. It may throw, and leaves nothing on the stack. */
rk_lua_world *rk_lua_world_create(lua_State *lua, const rk_game *game);

static inline void rk_lua_push_world(lua_State *lua, const rk_lua_world *home) {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, home->self);
}

/* Pushes the entity's one handle, or `world` for 0. It may throw. */
void rk_lua_push_entity(lua_State *lua, rk_lua_world *home, rk_id id);

/* NULL for a value of another type. */
rk_lua_world *rk_lua_to_world(lua_State *lua, int index);
rk_lua_entity *rk_lua_to_entity(lua_State *lua, int index);

/* For a method of `world`: checks that it was called on one that is open. */
rk_lua_world *rk_lua_check_world(lua_State *lua, const char *method);

/* Adds a function for each of the game's verbs, and a marker for each of its properties, to the
 * two tables on top of the stack. */
void rk_lua_add_verbs(lua_State *lua, const rk_game *game);

/* Pushes what a marker from rk_lua_add_verbs reads as. */
int rk_lua_read_property(lua_State *lua, rk_lua_world *home, int marker);

/* Throws `<owner> has no "<name>"`, with the nearest key of the tables from `first` to the top. */
int rk_lua_throw_unknown(lua_State *lua, const char *owner, int name, int first);
