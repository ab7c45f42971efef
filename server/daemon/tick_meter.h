/* What ticks cost, and how evenly they come, by the real clock. Zeroed, a meter is ready. */
#pragma once

#include "base/id_map.h"

enum { RK_METER_BUCKETS_MAX = 32 };

/* A histogram. Bucket i counts what was at most `bounds_us[i]` and over the bound before it. A
 * bound of 0 ends them, and its bucket has the rest. */
typedef struct rk_spread {
  uint64_t buckets[RK_METER_BUCKETS_MAX], sum_us;
} rk_spread;

extern const uint32_t rk_tick_cost_bounds_us[], rk_tick_gap_bounds_us[];

typedef struct rk_tick_meter {
  rk_spread cost; /* Of one room's tick, with the send and the checkpoint that follow it. */
  rk_spread gap;  /* From the start of one room's tick to the start of its next. */
  rk_id_map last_starts;
  uint64_t running_since_ns;
} rk_tick_meter;

/* A room is any pointer that stands for it. Beginning one tick ends the one before. */
void rk_tick_meter_begin(rk_tick_meter *meter, const void *room, uint64_t now_ns);
void rk_tick_meter_end(rk_tick_meter *meter, uint64_t now_ns);
void rk_tick_meter_forget(rk_tick_meter *meter, const void *room);
void rk_tick_meter_free(rk_tick_meter *meter);
