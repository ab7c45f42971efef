/* Where the loop's time goes, and what follows from it: a room that is slowed, a room that is
 * closed, and a host that is full.
 *
 * The host fills within half a second, because each newcomer let in meanwhile takes time from those
 * who are playing. It recovers only after seconds well below that level, so it does not flap. No
 * room counts for more than ROOM_LOAD_MAX, so one room's trouble never fills a host. */
#pragma once

#include "keeper/registry.h"

/* Charges the time since the last call to the room, or for NULL to none, and returns it. */
uint64_t rk_load_charge(rk_keeper *keeper, rk_room *room);
void rk_load_weigh(rk_keeper *keeper);

/* Whether the room could not keep its rate even if it were alone. */
bool rk_room_is_greedy(const rk_room *room);

/* After each beat, with what it took. It closes a room that nothing else has helped. */
void rk_load_judge_beat(rk_room *room, uint64_t took_ns);

/* Why the link may have no new seat now, or NULL. `room` is NULL where it is yet to be opened. */
const char *rk_load_refusal(const rk_link *link, const rk_room *room);
