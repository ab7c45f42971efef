/* Finding an entity by its entry's id. Entries spawned in play may share one, and then it means the
 * oldest of them. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_entry_trait; /* On one whose entry has an id. */
rk_entity *rk_spawning_find(rk_world *world, rk_value name);
void rk_spawning_free_cache(void *cache);
