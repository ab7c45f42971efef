/* A game's `version`, and the migrations that bring an earlier version's records up to it. They
 * work on a record as a value, before anything is restored from it, so one that throws changes
 * nothing. */
#pragma once

#include "world/world.h"

/* A record's "version". One without it is of version 1. */
extern const rk_shape rk_version_shape;

double rk_game_version(const rk_game *game);

/* Fails for a room's save, or a character's record, that a later version of the game wrote. */
bool rk_version_check(const rk_game *game, rk_value record, rk_error *error);

/* `game.migrate`. The callback takes a trait's saved fields, and is not given the world. */
extern const rk_shape rk_migration_shape;
bool rk_migration_add(rk_rules *rules, const rk_game *game, rk_value migration,
                      rk_callback callback, rk_error *error);

/* Each changes a checked record that the caller owns. After a failure it is half done. */
bool rk_migrate_room(rk_world *world, rk_value *save, rk_error *error);
bool rk_migrate_character(rk_world *world, rk_value *record, rk_error *error);

extern const rk_mechanic rk_versions_mechanic;
