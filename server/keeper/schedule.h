/* Rooms beat in lanes. A lane is a set of rooms with one tick rate that wake together, so a few
 * rooms cost one wake-up a tick, and many are spread over the tick in up to LANES_MAX parts. A
 * beat's time is worked out from its number, so no error adds up.
 *
 * Time is shared fairly. A room that costs less than an equal share of the loop runs as soon as its
 * lane is due. The others queue, and in each pass those that have lately had least go first, for
 * one slice of time. So when time is short, the costliest rooms are the ones that slow down. */
#pragma once

#include "keeper/registry.h"

void rk_schedule_add(rk_room *room);
void rk_schedule_remove(rk_room *room);
void rk_schedule_run(rk_keeper *keeper);
uint64_t rk_schedule_wake_us(const rk_keeper *keeper);
uint64_t rk_schedule_first_checkpoint(const rk_room *room, uint64_t interval_ticks);
void rk_schedule_free(rk_keeper *keeper);
