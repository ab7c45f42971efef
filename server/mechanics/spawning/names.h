/* Finding an entity by its entry's id. Entries spawned in play may share one, and then it means the
 * oldest of them. */
#pragma once

#include "mechanics/spawning/cache.h"

extern const rk_trait rk_entry_trait; /* On one whose entry has an id. */
rk_entity *rk_spawning_find(rk_world *world, rk_value name);

/* A look-up does this first. It is needed once a tick too, or the index would remember every entity
 * that ever was. */
void rk_name_index_refresh(rk_world *world);
void rk_name_index_free(rk_name_index *index);
