/* Who can see and touch whom: matches, scopes, owners and target filters. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_match_trait; /* name */
extern const rk_trait rk_scope_trait; /* players */
extern const rk_trait rk_owner_trait; /* entity */

/* `{players, tags}`. */
extern const rk_shape rk_targets_shape;

/* Whether the entity is sent to this player. */
bool rk_scope_includes(const rk_entity *entity, rk_value player_id);

/* The entity itself or the nearest of its owners that has the trait, or NULL. With
 * rk_player_trait, it is the character whose page gets what is streamed to the owner. */
rk_entity *rk_owner_with(rk_world *world, rk_entity *entity, const rk_trait *trait);

/* Whether the entity is the one with that id, or is owned by it at any remove. */
bool rk_belongs_to(rk_world *world, const rk_entity *entity, rk_id owner);

/* False only for two entities in two different matches. */
bool rk_share_match(const rk_entity *a, const rk_entity *b);

/* Whether they share a match, and the first's scope has the second's player in it. */
bool rk_reaches(rk_world *world, const rk_entity *from, rk_entity *to);

typedef struct rk_targets {
  bool players;
  rk_value tags;
} rk_targets;

/* Reads a checked filter, and borrows from it. Nil passes players' characters. */
rk_targets rk_targets_of(rk_value filter);

/* Whether the entity meets any part of the filter. */
bool rk_targets_pass(const rk_targets *targets, const rk_entity *entity);

extern const rk_mechanic rk_reach_mechanic;
