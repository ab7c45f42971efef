/* `/rooms/GAME` on the players' port: listing rooms, and finding or making one. */
#pragma once

#include "daemon/daemon_state.h"

/* For GET, HEAD and POST. */
void rk_lobby_routes_handle(rk_daemon *daemon, rk_exchange *exchange, const char *game);

/* The keeper's `listed` hook. The context is the daemon. */
void rk_lobby_routes_listed(void *context, uint64_t tag, rk_value answer);

/* Responds to the requests that still wait for the keeper, which will run no more. */
void rk_lobby_routes_abandon(rk_daemon *daemon);
