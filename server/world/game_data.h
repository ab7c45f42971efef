/* The fields of a game, for the files of world/ alone. Others use game.h. */
#pragma once

#include "world/entity_data.h"
#include "world/room_settings.h"

typedef struct rk_game rk_game;

enum { RK_MECHANIC_TABLE_BITS = 7, RK_MECHANIC_TABLE_SIZE = 1 << RK_MECHANIC_TABLE_BITS };

struct rk_game {
  rk_value document, mods;
  rk_room_settings room;
  rk_vocabulary vocabulary;
  const struct rk_mechanic *const *mechanics;
  size_t mechanic_count;
  void **configs;
  uint8_t mechanic_table[RK_MECHANIC_TABLE_SIZE]; /* By address: each one's index, plus one. */
  RK_ARRAY(const struct rk_mechanic *) tidying;   /* Those that have a `tidy`. */
  RK_ARRAY(const rk_trait *) traits;
  rk_trait_entry *trait_table;
  rk_value trait_names; /* A trait's name to its index. */
  RK_ARRAY(const struct rk_verb *) verbs;
  RK_ARRAY(const struct rk_topic *) topics;
  RK_ARRAY(const struct rk_rule_point *) rule_points;
  RK_ARRAY(void *) blocks;
  rk_value kept;
};

static inline size_t rk_mechanic_index(const rk_game *game, const struct rk_mechanic *mechanic) {
  for (size_t at = rk_hash_address(mechanic, RK_MECHANIC_TABLE_BITS);;
       at = (at + 1) % RK_MECHANIC_TABLE_SIZE) {
    RK_ASSERT(game->mechanic_table[at]);
    if (game->mechanics[game->mechanic_table[at] - 1] == mechanic)
      return game->mechanic_table[at] - 1U;
  }
}

static inline size_t rk_trait_index(const rk_game *game, const rk_trait *trait) {
  const rk_trait_entry *entry = &game->trait_table[rk_trait_table_find(game->trait_table, trait)];
  RK_ASSERT(entry->trait);
  return entry->index;
}
