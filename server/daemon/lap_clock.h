/* The processor's time that a thread uses, lap by lap. Time spent asleep, or while another process
 * had the core, is no room's fault. Reading that clock is a system call, which is too dear for each
 * of a thousand small ticks, so a short lap is read from the wall instead. */
#pragma once

#include <stdint.h>

/* Zeroed, it is ready. Its first lap holds all that the thread has done so far. */
typedef struct rk_lap_clock {
  uint64_t wall_ns;    /* When the last lap ended. */
  uint64_t counted_ns; /* The processor's time that laps have accounted for. */
} rk_lap_clock;

uint64_t rk_lap_clock_read(rk_lap_clock *clock);
