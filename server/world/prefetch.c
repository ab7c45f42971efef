/* Each pass loads what the one before it points at, so that a room's cache misses overlap. */
#include "world/storage.h"
#include "world/world.h"

enum { ENTITIES_MAX = 32, FIELDS_MAX = 5 };

static void prefetch_indexes(const rk_world *world) {
  const rk_game *game = world->def.game;
  rk_prefetch_bytes(world->listed, game->traits.count * sizeof *world->listed);
  rk_prefetch_bytes(world->caches, game->mechanic_count * sizeof *world->caches);
  if (world->by_id.count <= ENTITIES_MAX)
    rk_prefetch_bytes(world->by_id.slots, world->by_id.capacity * sizeof(rk_id_slot));
  rk_prefetch_bytes(world->self.traits.items, world->self.traits.count * sizeof(rk_attachment));
  rk_prefetch_line(world->journal.items);
  rk_prefetch_line(world->touched.items);
  for (size_t i = 0; i < game->traits.count; i++)
    if (world->listed[i].count) rk_prefetch_line(world->listed[i].items);
  for (size_t i = 0; i < game->mechanic_count; i++)
    if (world->caches[i]) rk_prefetch_bytes(world->caches[i], game->mechanics[i]->cache_bytes);
}

void rk_prefetch(const rk_world *world, const rk_trait *trait) {
  rk_prefetch_bytes(world, sizeof *world);
  prefetch_indexes(world);
  const rk_entities *list = &world->listed[rk_trait_index(world->def.game, trait)];
  rk_entity *const *first = list->items;
  size_t count = list->count < ENTITIES_MAX ? list->count : ENTITIES_MAX;
  for (size_t i = 0; i < count; i++) rk_prefetch_bytes(first[i], sizeof(rk_entity));
  for (size_t i = 0; i < count; i++)
    rk_prefetch_bytes(first[i]->traits.items, first[i]->traits.count * sizeof(rk_attachment));
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < first[i]->traits.count; j++) {
      const rk_attachment *each = &first[i]->traits.items[j];
      size_t fields = each->trait->field_count < FIELDS_MAX ? each->trait->field_count : FIELDS_MAX;
      rk_prefetch_bytes(each->component, sizeof(rk_component) + fields * sizeof(rk_value));
    }
  }
}
