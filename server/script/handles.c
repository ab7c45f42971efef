#include "script/handles.h"

enum { RECENT_HANDLES_MAX = 4096, HANDLE_WORK = 16 };

rk_lua_world *rk_lua_check_world(lua_State *lua, const char *method, rk_reads reads) {
  rk_lua_world *home = rk_lua_to_world(lua, 1);
  if (!home)
    luaL_error(lua, "call it with a colon: world:%s(...)", method);
  else if (!home->world)
    luaL_error(lua, "world:%s was called on a room that has closed", method);
  else
    rk_note_reads(home->world, reads);
  return home;
}

/* The table of handles is weak, so that it does not grow with every entity that ever lived. This
 * keeps the latest from being collected and made again between one tick and the next. */
static void keep_recent(lua_State *lua, rk_lua_world *home) {
  if (home->recent_count == RECENT_HANDLES_MAX) home->recent_count = 0;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, home->recent_handles);
  lua_pushvalue(lua, -2);
  lua_rawseti(lua, -2, ++home->recent_count);
  lua_pop(lua, 1);
}

static void describe(rk_lua_entity *handle, const rk_entity *entity) {
  rk_replace(&handle->kind, rk_retain(entity->kind));
  rk_replace(&handle->tags, rk_retain(entity->tags));
}

void rk_lua_push_entity(lua_State *lua, rk_lua_world *home, rk_id id) {
  if (id == 0) {
    rk_lua_push_world(lua, home);
    return;
  }
  rk_vm_of(lua)->meter->work += HANDLE_WORK;
  if (home->world) rk_note_entity_read(home->world, id);
  const rk_entity *entity = home->world ? rk_entity_recall(home->world, id) : NULL;
  rk_handle wanted = {id, entity ? entity->generation : 0};
  uint64_t room = (uint64_t)(uintptr_t)home->world * UINT64_C(0x9e3779b97f4a7c15);
  uint64_t key = entity ? room + id : room - id;

  lua_rawgeti(lua, LUA_REGISTRYINDEX, home->handles);
  lua_rawgeti(lua, -1, (lua_Integer)key);
  rk_lua_entity *handle = lua_touserdata(lua, -1);
  if (!handle || handle->world != home->world || handle->handle.id != id ||
      handle->handle.generation != wanted.generation) {
    lua_pop(lua, 1);
    handle = lua_newuserdatauv(lua, sizeof *handle, 0);
    *handle = (rk_lua_entity){RK_LUA_ENTITY_TAG, home, home->world, .handle = wanted};
    lua_rawgeti(lua, LUA_REGISTRYINDEX, home->handle_metatable);
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, -3, (lua_Integer)key);
    keep_recent(lua, home);
  }
  /* A new room may stand where a closed one stood, and number its entities alike. */
  if (entity &&
      (handle->kind.text != entity->kind.text || handle->tags.items != entity->tags.items))
    describe(handle, entity);
  lua_replace(lua, -2);
}
