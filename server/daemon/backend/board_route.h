#pragma once

#include "daemon/daemon_state.h"

/* GET /boards/GAME/NAME?player=ID, on either port. `path` is what follows "/boards". */
void rk_board_answer(rk_daemon *daemon, rk_exchange *exchange, const char *path);
