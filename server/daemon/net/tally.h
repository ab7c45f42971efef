/* Counts by origin (rk_ip_origin), for limits by address. The origin 0 always counts as none.
 * Zeroed, a tally is empty. */
#pragma once

#include "base/id_map.h"

typedef struct rk_tally {
  rk_id_map counts;
} rk_tally;

size_t rk_tally_count(const rk_tally *tally, uint64_t origin);
void rk_tally_raise(rk_tally *tally, uint64_t origin);
void rk_tally_lower(rk_tally *tally, uint64_t origin);

/* Frees it, and leaves it empty. */
void rk_tally_clear(rk_tally *tally);
