/* A room is in one scene at a time, or in none. Other mechanics add their keys to a scene's
 * settings through the group "scene", and follow a change through the two signals. */
#pragma once

#include "world/world.h"

/* The scene's name, or nil. */
rk_value rk_scene_name(rk_world *world);

/* A mechanic compiles its settings for each scene at load, into an array that these index. Index 0
 * is for a room that is in no scene, and its settings are nil. */
size_t rk_scene_index_count(const rk_game *game);
rk_value rk_scene_settings_at(const rk_game *game, size_t index);
size_t rk_scene_index(rk_world *world);

/* For a room that opens: it stays in its saved scene if the game still has it, by any name, and
 * otherwise goes to its first. No signal is raised. */
void rk_scene_open(rk_world *world);

/* Returns a list of the other names that the room has known a scene by, nearest first. */
rk_value rk_scene_other_names(rk_world *world, rk_value name);

/* While it is held, enterScene fails. Returns the previous setting. */
bool rk_scene_hold(rk_world *world, bool held);

/* Each with the world as its entity, while the scene in question is the room's. */
extern const rk_signal rk_scene_leaving;
extern const rk_signal rk_scene_entered;

extern const rk_mechanic rk_scenes_mechanic;
