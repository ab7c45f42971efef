/* What spawning derives from a world to go faster. */
#pragma once

#include "base/id_map.h"
#include "mechanics/spawning/spawning.h"

/* names.c keeps it, from the first look-up on. */
typedef struct rk_name_index {
  rk_id_map by_entity, oldest_by_hash;
  RK_ARRAY(rk_id) stale;
  bool kept;
} rk_name_index;

typedef struct rk_spawning_cache {
  rk_name_index names;
  rk_id_map unplanned; /* The entities whose respawn may await its hook, and perhaps others. */
  size_t last_planned; /* Where the last such respawn lay. The next is near it. */
} rk_spawning_cache;

static inline rk_spawning_cache *rk_spawning_cache_of(const rk_world *world) {
  return rk_world_cache(world, &rk_spawning_mechanic);
}
