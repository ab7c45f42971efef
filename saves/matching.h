/* Finds matches among a queue's tickets. It is a pure function, and lies here so that it runs on
 * the store's thread, where a long queue holds up no tick.
 *
 * The party that has waited longest chooses first. It gets parties of its own group that fill every
 * team exactly, with the highest and the lowest rating no further apart than its own spread. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

enum { RK_MATCH_SEATS_MAX = 100, RK_MATCHES_AT_ONCE_MAX = 100 };

typedef struct rk_match_rule {
  uint8_t teams[RK_MATCH_SEATS_MAX + 1]; /* Their sizes, and then 0. */
  double spread, spread_per_second;      /* The first may be INFINITY. */
  uint64_t now_ms;
} rk_match_rule;

typedef struct rk_waiter {
  uint64_t ticket, since_ms;
  int64_t group;
  double rating;
  uint32_t size;
} rk_waiter;
typedef RK_ARRAY(rk_waiter) rk_waiters;

typedef struct rk_placing {
  uint64_t ticket;
  uint32_t match, team; /* Each from 1. */
} rk_placing;
typedef RK_ARRAY(rk_placing) rk_placings;

/* Appends the placings of up to RK_MATCHES_AT_ONCE_MAX matches, one match after another. It
 * reorders the waiters. */
void rk_matches_find(const rk_match_rule *rule, rk_waiters *waiters, rk_placings *placings);
