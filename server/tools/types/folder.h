/* The files that a game's folder gets for its editor. */
#pragma once

#include "world/game.h"

/* Writes `folder`/types/ afresh. It also writes the settings that point editors there, .luarc.json
 * and jsconfig.json, unless the game has its own. */
bool rk_types_write_folder(const rk_game *game, const char *folder, rk_error *error);
