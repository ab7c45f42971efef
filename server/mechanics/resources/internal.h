/* What the files of resources/ share. */
#pragma once

#include "mechanics/resources/resources.h"

#define RK_AMOUNT_MAX 1e15

extern const rk_shape rk_amount_shape; /* From 0. */

/* The first fields of every resource. `hidden` is RK_FIELD_HIDDEN for one that no cost holds. The
 * rate is nil while a stat has changed and the copies have yet to follow. */
// clang-format off
#define RK_RESOURCE_FIELDS(hidden)                                                                 \
  {"current", RK_LIKE(rk_amount_shape), .fallback = RK_NUMBER_INIT(0), .flags = RK_FIELD_GUARDED,  \
   .quantum = 0.1},                                                                                \
  {"maximum", RK_LIKE(rk_amount_shape), .fallback = RK_NUMBER_INIT(0),                             \
   .flags = RK_FIELD_GUARDED | RK_FIELD_UNSAVED | RK_FIELD_DERIVED},                               \
  {"reserved", RK_LIKE(rk_amount_shape), .fallback = RK_NUMBER_INIT(0),                            \
   .flags = RK_FIELD_GUARDED | RK_FIELD_UNSAVED | ((hidden) ? (hidden) | RK_FIELD_LOCAL : 0)},     \
  {"pausedUntil", RK_SHAPE_NUMBER, .fallback = RK_NUMBER_INIT(0),                                  \
   .flags = RK_FIELD_HIDDEN | RK_FIELD_OF_ROOM | ((hidden) ? RK_FIELD_LOCAL : RK_FIELD_OWNER)},    \
  {"rate", RK_SHAPE_NUMBER,                                                                        \
   .flags = RK_FIELD_HIDDEN | RK_FIELD_UNSAVED | RK_FIELD_LOCAL | RK_FIELD_DERIVED}
// clang-format on

/* Fails for health, and for a name that the game does not define, unless a deployed room forgives
 * that. Then `resource` is NULL. */
bool rk_resource_named(rk_call *call, rk_value name, const rk_resource **resource);

/* A pause in regeneration goes with a player: these are its trait's `to_dates` and `from_dates`. */
rk_value rk_resource_save_pause(rk_world *world, const rk_component *amount);
void rk_resource_resume_pause(rk_world *world, rk_entity *character, const rk_trait *trait,
                              rk_value date);

/* Cuts a restored pause to today's delay, which also mends one counted at another tick rate. */
void rk_resource_limit_pause(rk_world *world, rk_component *amount);

/* Fills it as at a spawn: health to the full, and the others to `start`. */
void rk_resource_restart(rk_world *world, rk_component *amount);

/* Marks an entity whose health is at zero as dead, for the tick's deaths to announce. */
void rk_health_check_death(rk_world *world, rk_entity *entity, rk_value source);
