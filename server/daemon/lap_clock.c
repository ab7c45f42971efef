#include "daemon/lap_clock.h"

#include <time.h>
#include <uv.h>

enum { SHORT_LAP_NS = 250000 };

uint64_t rk_lap_clock_read(rk_lap_clock *clock) {
  uint64_t now_ns = uv_hrtime(), lap_ns = now_ns - clock->wall_ns;
  clock->wall_ns = now_ns;
  if (lap_ns > SHORT_LAP_NS) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    uint64_t used_ns = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
    lap_ns = used_ns > clock->counted_ns ? used_ns - clock->counted_ns : 0;
    clock->counted_ns = used_ns;
  } else {
    clock->counted_ns += lap_ns;
  }
  return lap_ns;
}
