#include "daemon/daemon.h"

#include "daemon/admin.h"
#include "daemon/daemon_state.h"
#include "daemon/lobby_routes.h"
#include "daemon/ports.h"
#include "daemon/routes.h"

#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <systemd/sd-daemon.h>
#include <time.h>
#include <unistd.h>

enum {
  ADMIN_CONNECTIONS_MAX = 32,
  STOP_POLL_MS = 5,
  KNOCK_MS = 200,
  SEEING_OFF_MS = 500,
  /* See pacer.h. With few players there is little to save, and the loop stays as quick as it can.
   */
  BUSY_CONNECTIONS = 16,
  PATIENCE_US = 17000,
  SHORT_PATIENCE_US = 1500,
  HTTP_LULL_MS = 20,
};

/* The keeper's hooks. */

static void on_note(void *context, const rk_room *room, rk_note level, const char *message) {
  static const rk_severity severities[] = {[RK_NOTE_INFO] = RK_INFO,
                                           [RK_NOTE_WARNING] = RK_WARN,
                                           [RK_NOTE_GAME] = RK_WARN,
                                           [RK_NOTE_SCRIPT] = RK_ERROR,
                                           [RK_NOTE_ERROR] = RK_ERROR};
  rk_daemon *daemon = context;
  bool scripted = level == RK_NOTE_GAME || level == RK_NOTE_SCRIPT;
  rk_say(daemon->log, severities[level],
         room ? RK_ABOUT(.game = rk_room_game(room), .room = rk_room_id(room), .scripted = scripted)
              : NULL,
         "%s", message);
  if (daemon->live_reload && room && level >= RK_NOTE_SCRIPT)
    rk_live_reload_show_error(daemon->live_reload, rk_room_game(room), message);
}

static void on_ticking(void *context, const rk_room *room) {
  rk_tick_meter_begin(&((rk_daemon *)context)->ticks, room, uv_hrtime());
}

static void on_cork(void *context, bool corked) {
  rk_sockets_cork(((rk_daemon *)context)->sockets, corked);
}

static void on_room_closed(void *context, const rk_room *room, const char *problem) {
  (void)problem; /* The keeper has logged it. */
  rk_tick_meter_forget(&((rk_daemon *)context)->ticks, room);
}

static void on_retired(void *context, const rk_edition *edition) {
  rk_games_retire(((rk_daemon *)context)->games, edition);
}

static void on_record(void *context, const rk_room *room, const uint8_t *bytes, size_t size) {
  rk_recorder_write(((rk_daemon *)context)->recorder, room, bytes, size);
}

static uint64_t read_stopwatch(void *context) {
  (void)context;
  return uv_hrtime();
}

static uint64_t read_lap(void *context) { return rk_lap_clock_read(&((rk_daemon *)context)->laps); }

/* The pacer's. */

static void on_advanced(void *context) {
  rk_tick_meter_end(&((rk_daemon *)context)->ticks, uv_hrtime());
}

static uint64_t patience_us(void *context) {
  rk_daemon *daemon = context;
  rk_socket_stats now = *rk_sockets_stats(daemon->sockets), before = daemon->at_last_turn;
  daemon->at_last_turn = now;
  if (now.count < BUSY_CONNECTIONS || now.messages_received == before.messages_received ||
      now.pieces_received != before.pieces_received || daemon->phase >= RK_HANDING_OVER)
    return 0;
  /* What is relayed, and what is asked over HTTP, waits for no tick of ours. */
  bool urgent = rk_gate_read_stats(daemon->gate)->relayed ||
                rk_http_quiet_ms(daemon->players) < HTTP_LULL_MS ||
                (daemon->admin && rk_http_quiet_ms(daemon->admin) < HTTP_LULL_MS);
  return urgent ? SHORT_PATIENCE_US : PATIENCE_US;
}

/* Running. */

static void on_pulse(uv_timer_t *timer) {
  rk_daemon *daemon = timer->data;
  rk_logger_pulse(daemon->log);
  rk_sockets_pulse(daemon->sockets);
  rk_gate_pulse(daemon->gate);
  rk_accounts_pulse(daemon->accounts);
  rk_http_pulse(daemon->players);
  if (daemon->admin) rk_http_pulse(daemon->admin);
}

static void feed_watchdog(uv_timer_t *timer) {
  (void)timer;
  sd_notify(false, "WATCHDOG=1");
}

/* Stopping. */

static void enter(rk_daemon *daemon, rk_daemon_phase phase) {
  daemon->phase = phase;
  daemon->phase_began_ms = uv_now(&daemon->loop);
}

static void begin_hand_over(rk_daemon *daemon) {
  enter(daemon, RK_HANDING_OVER);
  /* Whoever holds these sockets keeps newcomers waiting for the next process. */
  if (daemon->inherited_sockets) rk_http_stop_listening(daemon->players);
  rk_live_reload_close(daemon->live_reload);
  rk_gate_drain(daemon->gate);
  rk_webhook_stop(daemon->webhook);
  rk_keeper_drain(daemon->keeper, rk_now_us());
}

/* The store's thread may be stuck in a call that nothing interrupts, so this does not wait. */
static _Noreturn void abandon(rk_daemon *daemon, int exit_code) {
  rk_logger_destroy(daemon->log);
  _exit(exit_code);
}

static void on_stopping(uv_timer_t *timer) {
  rk_daemon *daemon = timer->data;
  const rk_settings *settings = daemon->settings;
  double seconds = (double)(uv_now(&daemon->loop) - daemon->phase_began_ms) / 1000;
  if (daemon->phase == RK_WARNING_BALANCERS) {
    if (seconds >= settings->unready_seconds) begin_hand_over(daemon);
  } else if (daemon->phase == RK_HANDING_OVER && !rk_keeper_room_at(daemon->keeper, 0)) {
    rk_say(daemon->log, RK_INFO, NULL, "handed every room over in %.3f s", seconds);
    rk_http_stop_listening(daemon->players);
    enter(daemon, RK_SEEING_OFF);
  } else if (daemon->phase == RK_HANDING_OVER && seconds >= settings->stop_seconds) {
    rk_say(daemon->log, RK_ERROR, NULL,
           "%zu rooms could not commit within %g s (--stop-seconds). They will reopen at their "
           "last checkpoints.",
           rk_keeper_read_stats(daemon->keeper).rooms, settings->stop_seconds);
    abandon(daemon, RK_EXIT_FAILED);
  } else if (daemon->phase == RK_SEEING_OFF) {
    bool asking = rk_pacer_pending(daemon->pacer) > 0, late = seconds * 1000 >= SEEING_OFF_MS;
    bool busy = rk_sockets_stats(daemon->sockets)->count || rk_http_is_busy(daemon->players);
    if (late && asking) abandon(daemon, RK_EXIT_DONE);
    if (late || (!asking && !busy)) uv_stop(&daemon->loop);
  }
}

static void on_signal(uv_signal_t *handle, int number) {
  rk_daemon *daemon = handle->data;
  if (number == SIGHUP) {
    rk_buffer problems = {0};
    rk_daemon_reload(daemon, &problems);
    rk_buffer_free(&problems);
  } else if (daemon->phase == RK_SERVING) {
    rk_say(daemon->log, RK_INFO, NULL, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    sd_notify(false, "STOPPING=1\nSTATUS=Handing rooms over");
    enter(daemon, RK_WARNING_BALANCERS);
    uv_timer_start(&daemon->stopper, on_stopping, 0, STOP_POLL_MS);
  }
}

/* libuv gives a signal its default action back, and one more would then end a clean stop as a
 * death, with the store still open. */
static void ignore_signals(rk_daemon *daemon) {
  for (size_t i = 0; i < RK_COUNT(daemon->signals); i++) {
    int number = daemon->signals[i].signum;
    if (!number) continue;
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    uv_signal_stop(&daemon->signals[i]);
    signal(number, SIG_IGN);
  }
}

static void close_own_handle(uv_handle_t *handle, void *daemon) {
  if (handle->data == daemon && !uv_is_closing(handle)) uv_close(handle, NULL);
}

/* Undoes as much as was started. */
static void take_down(rk_daemon *daemon) {
  ignore_signals(daemon);
  rk_webhook_stop(daemon->webhook);
  rk_accounts_abandon(daemon->accounts);
  rk_pacer_abandon(daemon->pacer);
  rk_fetcher_destroy(daemon->fetcher);
  rk_webhook_destroy(daemon->webhook);
  rk_lobby_routes_abandon(daemon);
  rk_http_close(daemon->players);
  rk_http_close(daemon->admin);
  rk_live_reload_close(daemon->live_reload);
  rk_sockets_close(daemon->sockets);
  rk_pacer_destroy(daemon->pacer);
  uv_walk(&daemon->loop, close_own_handle, daemon);
  uv_run(&daemon->loop, UV_RUN_DEFAULT);

  rk_sockets_destroy(daemon->sockets);
  rk_http_destroy(daemon->players);
  rk_http_destroy(daemon->admin);
  rk_live_reload_destroy(daemon->live_reload);
  rk_pages_destroy(daemon->pages);
  rk_gate_destroy(daemon->gate);
  rk_accounts_destroy(daemon->accounts);
  if (daemon->keeper) rk_keeper_destroy(daemon->keeper);
  if (daemon->recorder) rk_recorder_destroy(daemon->recorder);
  if (daemon->store) rk_store_close(daemon->store);
  rk_games_destroy(daemon->games);
  rk_tick_meter_free(&daemon->ticks);
  uv_loop_close(&daemon->loop);
}

/* Starting. */

static double read_date(void *context, const rk_room *room) {
  (void)context, (void)room;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void start_keeper(rk_daemon *daemon, const rk_ports *ports) {
  const rk_settings *settings = daemon->settings;
  uint64_t random[2];
  RK_ASSERT(getrandom(random, sizeof random, 0) == sizeof random);
  rk_host_def def = rk_keeper_defaults();
  def.host.id = random[0] | 1;
  def.seed = random[1];
  RK_ASSERT(getrandom(def.secret, sizeof def.secret, 0) == sizeof def.secret);
  def.lease_ms = (uint32_t)(settings->lease_seconds * 1000);
  def.empty_ms = (uint32_t)(settings->empty_seconds * 1000);
  def.rooms_max = settings->rooms_max;
  def.knock_ms = KNOCK_MS;
  def.new_rooms_per_minute = (uint32_t)settings->new_rooms_per_minute_max;
  def.hooks = (rk_host_hooks){.context = daemon,
                              .log = on_note,
                              .ticking = on_ticking,
                              .cork = on_cork,
                              .closed = on_room_closed,
                              .retired = on_retired,
                              .listed = rk_lobby_routes_listed,
                              .date = read_date,
                              .record = daemon->recorder ? on_record : NULL,
                              .stopwatch_ns = read_stopwatch,
                              .lap_ns = read_lap};
  if (!rk_ports_advertise(ports, settings, def.host.address) && rk_store_shared(daemon->store))
    rk_say(daemon->log, RK_WARN, NULL,
           "other hosts will look for this one at %s. If that is wrong, pass --advertise.",
           def.host.address);
  read_lap(daemon); /* Loading the games is no load. */
  daemon->keeper = rk_keeper_create(&def, rk_now_us());
  rk_games_serve(daemon->games, daemon->keeper);
}

static bool start_rooms(rk_daemon *daemon, const rk_ports *ports, rk_error *error) {
  const rk_settings *settings = daemon->settings;
  if (settings->record) {
    daemon->recorder = rk_recorder_create(settings->record, daemon->log, error);
    if (!daemon->recorder) return false;
  }
  daemon->store =
      rk_store_open(&(rk_store_def){.location = settings->store,
                                    .access = RK_STORE_SERVE,
                                    .bytes_max = settings->store_mib_max << 20,
                                    .stall_ms = (uint32_t)(settings->lease_seconds * 400)},
                    error);
  if (!daemon->store) return false;
  start_keeper(daemon, ports);
  daemon->pacer = rk_pacer_create(&(rk_pacer_def){.loop = &daemon->loop,
                                                  .keeper = daemon->keeper,
                                                  .store = daemon->store,
                                                  .patience_us = patience_us,
                                                  .advanced = on_advanced,
                                                  .context = daemon},
                                  error);
  return daemon->pacer != NULL;
}

static bool start_services(rk_daemon *daemon, rk_error *error) {
  const rk_settings *settings = daemon->settings;
  if (settings->webhook || settings->jwks) daemon->fetcher = rk_fetcher_create(&daemon->loop);
  if (settings->webhook)
    daemon->webhook = rk_webhook_create(&(rk_webhook_def){.loop = &daemon->loop,
                                                          .pacer = daemon->pacer,
                                                          .fetcher = daemon->fetcher,
                                                          .log = daemon->log,
                                                          .url = settings->webhook,
                                                          .key = &settings->webhook_key});
  daemon->accounts = rk_accounts_create(
      &(rk_accounts_def){.settings = settings,
                         .log = daemon->log,
                         .keeper = daemon->keeper,
                         .pacer = daemon->pacer,
                         .fetcher = daemon->fetcher,
                         .guest_key = {rk_store_guest_key(daemon->store), RK_STORE_KEY_BYTES}},
      error);
  return daemon->accounts != NULL;
}

static void on_crowded(void *context, rk_ip peer) {
  rk_daemon *daemon = context;
  char ip[RK_IP_TEXT_BYTES];
  rk_say(daemon->log, RK_WARN, RK_ABOUT(.address = rk_ip_format(peer, ip)),
         "cut an HTTP connection: too many from one address (--max-connections-per-address). If "
         "this address is your proxy, name it with --trust-proxy.");
}

static bool start_network(rk_daemon *daemon, const rk_ports *ports, rk_error *error) {
  const rk_settings *settings = daemon->settings;
  daemon->sockets = rk_sockets_create(&daemon->loop, error);
  if (!daemon->sockets) return false;
  daemon->pages = rk_pages_create(&daemon->loop);
  daemon->gate = rk_gate_create(&(rk_gate_def){
      .loop = &daemon->loop,
      .settings = settings,
      .log = daemon->log,
      .sockets = daemon->sockets,
      .keeper = daemon->keeper,
      .games = daemon->games,
      .accounts = daemon->accounts,
      .guest_key = {rk_store_guest_key(daemon->store), RK_STORE_KEY_BYTES},
      .sockets_max = ports->sockets_max,
  });
  if (settings->development)
    daemon->live_reload = rk_live_reload_create(&daemon->loop, daemon->games, daemon->sockets);

  rk_http_def def = {.loop = &daemon->loop,
                     .proxies = &settings->proxies,
                     .connections_max = ports->http_max,
                     .connections_per_address_max = 2 * settings->connections_per_address_max,
                     .handle = rk_routes_handle,
                     .crowded = on_crowded,
                     .context = daemon};
  daemon->players = rk_http_create(&def);
  daemon->inherited_sockets = ports->inherited;
  for (size_t i = 0; i < ports->player_count; i++)
    if (!rk_http_listen(daemon->players, ports->players[i], error)) return false;
  if (ports->admin < 0) return true;
  def.connections_max = def.connections_per_address_max = ADMIN_CONNECTIONS_MAX;
  def.handle = rk_admin_handle;
  def.crowded = NULL;
  daemon->admin = rk_http_create(&def);
  return rk_http_listen(daemon->admin, ports->admin, error);
}

static void start_clocks_and_signals(rk_daemon *daemon) {
  static const int numbers[RK_COUNT(daemon->signals)] = {SIGTERM, SIGINT, SIGHUP};
  for (size_t i = 0; i < RK_COUNT(numbers); i++) {
    uv_signal_init(&daemon->loop, &daemon->signals[i]);
    daemon->signals[i].data = daemon;
    uv_signal_start(&daemon->signals[i], on_signal, numbers[i]);
  }
  uv_timer_t *timers[] = {&daemon->pulse, &daemon->watchdog, &daemon->stopper};
  for (size_t i = 0; i < RK_COUNT(timers); i++) {
    uv_timer_init(&daemon->loop, timers[i]);
    timers[i]->data = daemon;
  }
  uv_timer_start(&daemon->pulse, on_pulse, 1000, 1000);
  uint64_t watchdog_us;
  if (sd_watchdog_enabled(false, &watchdog_us) > 0)
    uv_timer_start(&daemon->watchdog, feed_watchdog, 0, watchdog_us / 4000 + 1);
}

static void warn_of_short_secret(rk_logger *log, const char *flag, const rk_buffer *secret) {
  if (secret->size && secret->size < RK_SECRET_BYTES_ADVISED)
    rk_say(log, RK_WARN, NULL,
           "the secret in %s is short enough to guess. \"openssl rand -hex 32\" prints a good one.",
           flag);
}

static void warn_of_settings(const rk_daemon *daemon, const rk_ports *ports) {
  const rk_settings *settings = daemon->settings;
  warn_of_short_secret(daemon->log, "--secret-file", &settings->secret);
  warn_of_short_secret(daemon->log, "--admin-token-file", &settings->admin_token);
  if (settings->jwks && !(settings->issuer && settings->audience))
    rk_say(daemon->log, RK_WARN, NULL,
           "without both --issuer and --audience, a token that the account service gave to another "
           "application lets its bearer in.");
  if (settings->no_guests && !settings->secret.size && !settings->jwks)
    rk_say(daemon->log, RK_WARN, NULL, "with --no-guests and no --secret-file, no one can join.");
  if (ports->sockets_max < settings->connections_max)
    rk_say(daemon->log, RK_WARN, NULL,
           "the limit on open files leaves room for %zu connections. Raise it (ulimit -Hn, or "
           "LimitNOFILE=) for more.",
           ports->sockets_max);
}

/* The listening line comes last, so whoever waits for it has the others. */
static void announce(const rk_daemon *daemon, const rk_ports *ports) {
  char address[RK_ENDPOINT_TEXT_BYTES];
  if (daemon->admin) printf("admin on http://%s\n", rk_port_address(ports->admin, address));
  printf("listening on http://%s\n", rk_port_address(ports->players[0], address));
  fflush(stdout);
  rk_say(daemon->log, RK_INFO, NULL, "serving from %s, %s", rk_store_name(daemon->store),
         daemon->settings->development ? "in development: games reload as they are saved"
                                       : "deployed");
  sd_notify(false, "READY=1\nSTATUS=Serving");
}

/* The port comes before the store, so that a mistake in the first leaves no new file behind. */
static int start(rk_daemon *daemon) {
  rk_ports ports;
  rk_error error;
  daemon->games = rk_games_load(daemon->settings, daemon->log);
  if (!daemon->games) return RK_EXIT_FAILED;
  if (!rk_ports_open(daemon->settings, &ports, &error)) return rk_exit_with(&error);
  if (ports.admin >= 0 && !rk_admin_may_listen(daemon->settings, ports.admin, &error)) {
    rk_exit_with(&error);
    return RK_EXIT_USAGE;
  }
  if (!start_rooms(daemon, &ports, &error) || !start_services(daemon, &error) ||
      !start_network(daemon, &ports, &error))
    return rk_exit_with(&error);
  start_clocks_and_signals(daemon);
  warn_of_settings(daemon, &ports);
  announce(daemon, &ports);
  return RK_EXIT_DONE;
}

int rk_daemon_run(const rk_settings *settings, rk_logger *log) {
  /* A peer that has gone, and a file at its size limit, are errors for whoever wrote. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGHUP, SIG_IGN); /* Until there is something to reload. */
  rk_daemon daemon = {.settings = settings, .log = log, .started_unix_seconds = (double)time(NULL)};
  int status = uv_loop_init(&daemon.loop);
  if (status < 0) {
    fprintf(stderr, "cannot start the event loop: %s.\n", uv_strerror(status));
    return RK_EXIT_FAILED;
  }
  int exit_code = start(&daemon);
  if (exit_code == RK_EXIT_DONE) uv_run(&daemon.loop, UV_RUN_DEFAULT);
  take_down(&daemon);
  return exit_code;
}
