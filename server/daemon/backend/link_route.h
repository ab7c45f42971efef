#pragma once

#include "daemon/daemon_state.h"

/* POST /link, on the players' port, with `{guest: TOKEN}` and an account's bearer token. */
void rk_link_route_answer(rk_exchange *exchange);
