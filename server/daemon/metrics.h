#pragma once

#include "daemon/daemon_state.h"

/* Appends the daemon's metrics, in Prometheus's text format. */
void rk_metrics_write(const rk_daemon *daemon, rk_buffer *text);
