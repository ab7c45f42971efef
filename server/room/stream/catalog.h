#pragma once

#include "world/world.h"

/* The numbering of a game's traits, fields and topics, and the rest of what every welcome says. One
 * serves all the rooms of a game. */
typedef struct rk_catalog rk_catalog;

/* `scripts` is a map from the path of each Lua file that pages run ("predicted.lua", and what it
 * requires) to its source, or nil. The game must outlive the catalog. */
rk_catalog *rk_catalog_create(const rk_game *game, const rk_rules *rules, rk_value scripts);
void rk_catalog_destroy(rk_catalog *catalog);
