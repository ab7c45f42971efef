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
  int self, methods, handle_metatable, handles, recent_handles, names;
  int recent_count;
  double delta_seconds; /* As it stands among the methods, or 0. */
  /* Lua has one copy of each short string, and `names` keeps these, so an address is a name. */
  const void *get_name;
  rk_id_map traits;
  rk_id_map forms; /* By a parameter's address. See forms.h. */
} rk_lua_world;

typedef struct rk_lua_entity {
  uint64_t tag;
  rk_lua_world *home;
  const rk_world *world; /* Only ever compared: it may be gone. */
  rk_handle handle; /* Its generation is 0 if the entity had gone before the handle was made. */
  rk_value kind, tags;
} rk_lua_entity;

static inline void rk_lua_push_world(lua_State *lua, const rk_lua_world *home) {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, home->self);
}

/* Pushes the entity's one handle, or `world` for 0. It may throw. */
void rk_lua_push_entity(lua_State *lua, rk_lua_world *home, rk_id id);

/* Scripts see no userdata but these two kinds, so a tag in the block tells them apart. */
#define RK_LUA_WORLD_TAG UINT64_C(0x726b2d776f726c64)
#define RK_LUA_ENTITY_TAG UINT64_C(0x726b2d656e746974)

/* Both return NULL for a value of another type. */
static inline rk_lua_world *rk_lua_to_world(lua_State *lua, int index) {
  rk_lua_world *home = lua_touserdata(lua, index);
  return home && home->tag == RK_LUA_WORLD_TAG ? home : NULL;
}

static inline rk_lua_entity *rk_lua_to_entity(lua_State *lua, int index) {
  rk_lua_entity *entity = lua_touserdata(lua, index);
  return entity && entity->tag == RK_LUA_ENTITY_TAG ? entity : NULL;
}

/* For a method of `world`: checks that it was called on one that is open, and notes what the method
 * reads. */
rk_lua_world *rk_lua_check_world(lua_State *lua, const char *method, rk_reads reads);
