/* What an entity is made of. entity.h has the functions that change one. */
#pragma once

#include "world/trait.h"

/* An undone spawn gives its id back, so a script's handle also keeps the generation, which never
 * comes again. */
typedef struct rk_handle {
  rk_id id;
  uint64_t generation;
} rk_handle;

typedef struct rk_attachment {
  const rk_trait *trait;
  rk_component *component;
} rk_attachment;

enum { RK_TRAIT_PLACES = 64, RK_TRAITS_PLACED_MAX = 40 };

#define RK_ALL_CHANGED UINT64_MAX

/* Where a look-up by address starts, in a table of RK_TRAIT_PLACES. */
static inline size_t rk_first_place(const void *address) {
  return (uint32_t)((uintptr_t)address * 0x9e3779b9U) >> 26;
}

/* Read-only outside world/. */
struct rk_entity {
  rk_id id;
  uint64_t generation;
  rk_value kind, tags;
  bool alive;    /* A gone entity keeps its traits until the tick's events have been delivered. */
  bool personal; /* A player's: it is saved in her record, and scripts cannot destroy it. */
  bool stand_in; /* For a player who is gone, and whose record is not here: verbs only read it. */
  bool going, touched;
  /* A bit for each of the first `traits` that is streamed and was written since
   * rk_world_take_changes. It is RK_ALL_CHANGED once one came or went, or a later one was written.
   */
  uint64_t changed;
  RK_ARRAY(rk_attachment) traits;  /* In rk_game_trait's order. */
  uint8_t places[RK_TRAIT_PLACES]; /* A hash table of the first traits' indices, each plus one. */
};

static inline rk_component *rk_get(const rk_entity *entity, const rk_trait *trait) {
  const rk_attachment *traits = entity->traits.items;
  for (size_t at = rk_first_place(trait); entity->places[at]; at = (at + 1) % RK_TRAIT_PLACES)
    if (traits[entity->places[at] - 1].trait == trait)
      return traits[entity->places[at] - 1].component;
  for (size_t i = RK_TRAITS_PLACED_MAX; i < entity->traits.count; i++)
    if (traits[i].trait == trait) return traits[i].component;
  return NULL;
}
