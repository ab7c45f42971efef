/* Events wait in one queue until the end of the tick, so a rollback takes them back by cutting it
 * short. events.c delivers them. */
#pragma once

#include "world/trait.h"

/* Both take the payload. */
void rk_emit(rk_world *world, rk_value topic, rk_value taken_payload);
void rk_notify(rk_world *world, rk_value topic, rk_value taken_payload, rk_id to);

/* Releases all but the first `kept`. */
void rk_drop_events(rk_world *world, size_t kept);
