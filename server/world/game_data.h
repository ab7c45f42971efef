/* The fields of a game, for the files of world/ alone. Others use game.h. */
#pragma once

#include "base/id_map.h"
#include "world/entity_data.h"
#include "world/room_settings.h"

typedef struct rk_game rk_game;

struct rk_game {
  rk_value document, mods;
  rk_room_settings room;
  rk_vocabulary vocabulary;
  const struct rk_mechanic *const *mechanics;
  size_t mechanic_count;
  void **configs;
  uint8_t mechanic_places[RK_TRAIT_PLACES]; /* As an entity's `places`. */
  RK_ARRAY(const rk_trait *) traits;
  rk_id_map trait_indices; /* By a trait's address. */
  rk_value trait_names;    /* A trait's name to its index. */
  RK_ARRAY(const struct rk_verb *) verbs;
  RK_ARRAY(const struct rk_topic *) topics;
  RK_ARRAY(const struct rk_rule_point *) rule_points;
  RK_ARRAY(void *) blocks;
  rk_value kept;
};

static inline size_t rk_mechanic_index(const rk_game *game, const struct rk_mechanic *mechanic) {
  for (size_t at = rk_first_place(mechanic);; at = (at + 1) % RK_TRAIT_PLACES) {
    RK_ASSERT(game->mechanic_places[at]);
    if (game->mechanics[game->mechanic_places[at] - 1] == mechanic)
      return game->mechanic_places[at] - 1U;
  }
}

static inline size_t rk_trait_index(const rk_game *game, const rk_trait *trait) {
  const size_t *index = rk_id_map_get(&game->trait_indices, (uintptr_t)trait);
  RK_ASSERT(index);
  return *index;
}
