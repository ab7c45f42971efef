/* A daemon's components, which know nothing of it. Only daemon.c, and the routes that report on the
 * whole process, include this file. */
#pragma once

#include "daemon/accounts.h"
#include "daemon/gate.h"
#include "daemon/lap_clock.h"
#include "daemon/live_reload.h"
#include "daemon/net/pages.h"
#include "daemon/pacer.h"
#include "daemon/recorder.h"
#include "daemon/tick_meter.h"
#include "daemon/webhook.h"

typedef enum rk_daemon_phase {
  RK_SERVING,
  RK_WARNING_BALANCERS, /* Unready, and still playing. */
  RK_HANDING_OVER,
  RK_SEEING_OFF, /* Every room is committed. The last close frames are on their way. */
} rk_daemon_phase;

typedef struct rk_daemon {
  const rk_settings *settings;
  rk_logger *log;
  uv_loop_t loop;
  uv_signal_t signals[3];
  uv_timer_t pulse, watchdog, stopper;
  rk_daemon_phase phase;
  uint64_t phase_began_ms;
  double started_unix_seconds;

  rk_games *games;
  rk_store *store;
  rk_recorder *recorder; /* NULL without --record. */
  rk_keeper *keeper;
  rk_pacer *pacer;
  rk_fetcher *fetcher; /* NULL unless there is a webhook or an account service. */
  rk_webhook *webhook; /* NULL without --webhook. */
  rk_accounts *accounts;
  rk_http *players, *admin; /* The second is NULL where there is no admin port. */
  bool inherited_sockets;
  rk_pages *pages;
  rk_sockets *sockets;
  rk_gate *gate;
  rk_live_reload *live_reload; /* NULL unless in development. */

  rk_id_map lobby_calls; /* Requests that wait for the keeper's `listed`, by tag. */
  uint64_t last_lobby_tag;
  rk_tick_meter ticks;
  rk_lap_clock laps;
  rk_socket_stats at_last_turn;
} rk_daemon;

/* NULL while it takes players, or else why not. */
const char *rk_daemon_unready(const rk_daemon *daemon);

/* Appends what kept any game from loading. */
bool rk_daemon_reload(rk_daemon *daemon, rk_buffer *problems);
