/* The game's entries, as game.json and its mods leave them. */
#pragma once

#include "world/world.h"

extern const rk_shape rk_spawning_settings[];
void rk_entries_declare(rk_game *game, rk_problems *problems);
void rk_entries_configure(rk_game *game, rk_problems *problems);
void rk_entries_free(void *config);
