/* One process that serves games, from start-up to hand-over. */
#pragma once

#include "daemon/log.h"
#include "daemon/settings.h"

/* Serves until it is told to stop, and returns the exit code. */
int rk_daemon_run(const rk_settings *settings, rk_logger *log);
