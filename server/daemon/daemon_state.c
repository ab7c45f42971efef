#include "daemon/daemon_state.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

const char *rk_daemon_unready(const rk_daemon *daemon) {
  if (daemon->phase != RK_SERVING) return "the host is stopping";
  const char *why = rk_keeper_unready(daemon->keeper);
  if (why) return why;
  return rk_gate_is_full(daemon->gate) || rk_keeper_is_full(daemon->keeper) ? "the host is full"
                                                                            : NULL;
}

bool rk_daemon_reload(rk_daemon *daemon, rk_buffer *problems) {
  if (daemon->phase != RK_SERVING) {
    rk_buffer_printf(problems, "the host is stopping\n");
    return false;
  }
  sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, rk_now_us());
  bool loaded = rk_games_reload_all(daemon->games, problems);
  sd_notify(false, loaded ? "READY=1\nSTATUS=Serving"
                          : "READY=1\nSTATUS=Serving; the last reload failed, as the log tells");
  return loaded;
}
