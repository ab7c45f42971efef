/* A hash table from 64-bit keys to pointers. Zeroed, it is empty. It has no order, so nothing
 * that a game can observe may come from walking it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct rk_id_slot {
  uint64_t key;
  void *item; /* NULL in a free slot. */
} rk_id_slot;

typedef struct rk_id_map {
  rk_id_slot *slots;
  size_t count, capacity;
} rk_id_map;

void rk_id_map_free(rk_id_map *map);

static inline size_t rk_id_map_home(const rk_id_map *map, uint64_t key) {
  return (size_t)((key * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

/* The key's slot, or the free one where it would go. */
static inline size_t rk_id_map_probe(const rk_id_map *map, uint64_t key) {
  size_t at = rk_id_map_home(map, key);
  while (map->slots[at].item && map->slots[at].key != key) at = (at + 1) & (map->capacity - 1);
  return at;
}

static inline void *rk_id_map_get(const rk_id_map *map, uint64_t key) {
  return map->count ? map->slots[rk_id_map_probe(map, key)].item : NULL;
}

/* A NULL item removes the key. */
void rk_id_map_put(rk_id_map *map, uint64_t key, void *item);
