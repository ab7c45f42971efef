/* The fields that every resource has, health among them. */
#pragma once

#include "world/trait.h"

enum {
  RK_CURRENT,
  RK_MAXIMUM,
  RK_RESERVED,
  RK_PAUSED_UNTIL,
  RK_RATE,
  RK_REGEN_DELAY /* Health's alone. */
};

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
