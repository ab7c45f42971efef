/* Shapes as LuaLS types. It checks a table against a named class and not against an inline type,
 * so each record becomes a class. */
#pragma once

#include "tools/types/spelling.h"

typedef struct rk_lua_class {
  const rk_shape *members;
  rk_flow flow;
  char *stem, *name;
} rk_lua_class;

/* Start it with only `vocabulary` set. */
typedef struct rk_lua_types {
  const rk_vocabulary *vocabulary;
  rk_buffer declarations; /* The classes and aliases that the types so far have named. */
  RK_ARRAY(rk_lua_class) classes;
  rk_value taken_names;
} rk_lua_types;

void rk_lua_types_free(rk_lua_types *types);

/* Appends the shape's type. A record with no title is named after `hint`. */
void rk_lua_type(rk_lua_types *types, rk_buffer *out, const rk_shape *shape, rk_flow flow,
                 const char *hint);

/* Appends the alias for the names of one category, such as ResourceName. */
void rk_lua_names(rk_lua_types *types, rk_buffer *out, const char *category);

/* Appends `---@field name? type doc` as a line. */
void rk_lua_field(rk_lua_types *types, rk_buffer *out, const rk_shape *member, rk_flow flow,
                  const char *owner);
