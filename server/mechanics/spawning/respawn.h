/* What becomes of a spawned entity that goes. */
#pragma once

#include "world/world.h"

/* Queues a respawn at the usual delay. The hook has its say once `spawn.despawned` is delivered. */
void rk_respawn_queue(rk_world *world, const rk_entity *entity, rk_value at);
void rk_respawn_plan(rk_world *world, rk_value despawned_event);
void rk_respawn_the_due(rk_world *world);
bool rk_spawned_going(rk_world *world, rk_entity *entity, rk_value why, rk_error *error);
