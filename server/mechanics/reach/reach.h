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

/* Whether their matches and scopes let two entities interact. */
bool rk_can_meet(rk_world *world, rk_entity *a, rk_entity *b);

/* Whether the entity meets any part of a checked filter. Nil passes players' characters. */
bool rk_targets_pass(rk_value targets, const rk_entity *entity);

extern const rk_mechanic rk_reach_mechanic;
