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
void *rk_id_map_get(const rk_id_map *map, uint64_t key);

/* A NULL item removes the key. */
void rk_id_map_put(rk_id_map *map, uint64_t key, void *item);
