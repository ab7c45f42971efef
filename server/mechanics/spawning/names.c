#include "mechanics/spawning/names.h"

#include "base/id_map.h"
#include "mechanics/spawning/spawning.h"

/* It keeps only what a look-up found, and forgets that when any entity with an id comes or goes. */
static void watch_entry(rk_world *world, rk_entity *entity) {
  (void)entity;
  rk_id_map_free(rk_world_cache(world, &rk_spawning_mechanic));
}

static const rk_shape entry_fields[] = {{"id", RK_LIKE(rk_name_shape)}, {0}};
const rk_trait rk_entry_trait = {"$entry", RK_FIELDS(entry_fields), .hidden = true,
                                 .watch = watch_entry};

rk_value rk_entry_id(const rk_entity *entity) {
  const rk_component *entry = rk_get(entity, &rk_entry_trait);
  return entry ? entry->fields[0] : rk_nil();
}

rk_entity *rk_spawning_find(rk_world *world, rk_value name) {
  rk_id_map *found = rk_world_cache(world, &rk_spawning_mechanic);
  uint64_t key = rk_hash(0, name);
  rk_entity *known = rk_id_map_get(found, key);
  if (known && rk_equal(rk_entry_id(known), name)) return known;
  RK_EACH (entity, world, &rk_entry_trait) {
    if (!rk_equal(rk_entry_id(entity), name)) continue;
    rk_id_map_put(found, key, entity);
    return entity;
  }
  return NULL;
}

void rk_spawning_free_cache(void *cache) { rk_id_map_free(cache); }
