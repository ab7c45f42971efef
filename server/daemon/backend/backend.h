/* The routes for a game's backend, and those of its accounts and boards. All of them work through
 * the store, so any host takes them for every room and player. */
#pragma once

#include "daemon/daemon_state.h"

/* For an authorised request on the admin port. Returns false for a path that is not among them. */
bool rk_backend_handle(rk_daemon *daemon, rk_exchange *exchange);
