/* Players who leave because the rules or a queue say so. One who is sent on leaves at once. The
 * checkpoint that releases her also writes her pass, and makes her next room if need be. Only when
 * it has landed is her page told where to go. */
#pragma once

#include "room/host.h"

/* Between ticks: carries out `world:kick` and `world:sendToRoom`. */
void rk_departures_run(rk_room *room);

/* The keeper has chosen the public room for a party that rk_host's `seek` was called for. */
void rk_departures_found(rk_room *room, uint64_t party, const char *id, rk_value params);

/* A queue has matched the player, as the request with that tag found. The caller starts the
 * checkpoint, once it has passed on all of that result's. */
void rk_departures_matched(rk_room *room, const rk_store_pass *pass, uint64_t as_of_tag);
