/* Matching what a room remembers to the entries that today's game has.
 *
 * An authored entry is in one of four states: alive; gone, by play's doing; on the shelf, while its
 * scene is unloaded; or yet to spawn. An entity whose entry the game has lost goes on the shelf
 * too, without its goods, and comes back if the entry does. */
#pragma once

#include "world/world.h"

/* Listeners. */
bool rk_authored_open(rk_world *world, rk_entity *self, rk_value save, rk_error *error);
bool rk_authored_leave_scene(rk_world *world, rk_entity *self, rk_value value, rk_error *error);
bool rk_authored_enter_scene(rk_world *world, rk_entity *self, rk_value value, rk_error *error);
