/* The entities that a system has to look at. It is a cache: whatever could give the system work,
 * such as a trait's `watch`, wakes the entity, and the system lets it rest when it finds nothing to
 * do. Waking too many is harmless, so an undone write needs no care. Zeroed, a set is empty.
 *
 * A page has few entities and rewinds them, so there every entity is always awake. */
#pragma once

#include "base/id_map.h"
#include "world/world.h"

typedef struct rk_active_set {
  RK_ARRAY(rk_id) ids;
  rk_id_map members;
  bool unsorted;
} rk_active_set;

void rk_active_free(rk_active_set *set);
void rk_active_wake(rk_active_set *set, const rk_world *world, const rk_entity *entity);

/* Returns whether the entity stays awake. It may wake no other entity of the set. */
typedef bool rk_active_visitor(rk_world *world, rk_entity *entity);

/* Visits, in id order, each entity that is awake and has the trait. */
void rk_active_visit(rk_active_set *set, rk_world *world, const rk_trait *trait,
                     rk_active_visitor *visit);
