/* What editors are told about a game. All of it comes from the shapes that the loader and the room
 * check against, so an editor cannot drift from either. */
#pragma once

#include "base/buffer.h"
#include "world/game.h"

/* The JSON Schemas (draft 7) of game.json and of a mod. The names that the game declares are
 * offered and not demanded, since the file that declares them is the one being edited. */
void rk_types_write_game_schema(const rk_game *game, rk_buffer *out);
void rk_types_write_mod_schema(const rk_game *game, rk_buffer *out);

/* LuaLS declarations, which server/tools/types/declarations/roomkeep.lua completes. */
void rk_types_write_lua(const rk_game *game, rk_buffer *out);

/* A TypeScript declaration file that fills in the client library's types. */
void rk_types_write_typescript(const rk_game *game, rk_buffer *out);
