/* A shadow is an entity's traits as pages last heard of them. Comparing it with the entity gives
 * the steps of a delta, and comparing an empty one gives those of a snapshot. */
#pragma once

#include "protocol/wire.h"
#include "room/stream/layout.h"
#include "room/stream/steps.h"

typedef struct rk_shadow_trait {
  uint32_t index, count;
  struct rk_shadow_cell *cells;
} rk_shadow_trait;

/* Zeroed, it is empty. */
typedef struct rk_shadow {
  bool solid; /* Pages predict against an obstacle, so none of its numbers is rounded. */
  RK_ARRAY(rk_shadow_trait) traits; /* In rk_game_trait's order. */
} rk_shadow;

typedef struct rk_shadow_pass {
  const rk_catalog *catalog;
  rk_steps *everyone;
  rk_steps *owner;   /* It may be `everyone`, or NULL to leave out what only an owner gets. */
  bool exact;        /* For the viewer's own character: nothing is quantised. */
  bool changed_only; /* Inside rk_world_take_changes, where the `changed` bits can be trusted. */
  uint64_t traits; /* What the entity's `changed` was at this send. No other trait is looked at. */
} rk_shadow_pass;

/* Writes the steps that bring a page from the shadow to the entity, and makes the shadow so. */
void rk_shadow_follow(rk_shadow *shadow, const rk_entity *entity, const rk_shadow_pass *pass);

/* The same from nothing, with the step that spawns the entity. `shadow` may be NULL. */
void rk_shadow_start(rk_shadow *shadow, const rk_entity *entity, const rk_shadow_pass *pass);

void rk_shadow_free(rk_shadow *shadow);
