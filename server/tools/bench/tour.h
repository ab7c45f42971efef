/* A bot's round: it walks to each stop in turn, and rests there. It steers by its own reckoning of
 * where it is, as a predicting page does, so a late update does not make it overshoot. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct rk_stop {
  double x, z;
  uint64_t pressed; /* The entity to interact with there, or 0. */
} rk_stop;

typedef struct rk_tour {
  RK_ARRAY(rk_stop) stops;
  size_t next; /* Taken modulo the count of stops. */
  double speed, rest_seconds;
  double x, z;
  double move_x, move_y; /* The input that it holds. */
  double steered_at, rested_at;
  unsigned approaches; /* To the present stop. */
  bool resting;
} rk_tour;

/* It waits where it is, then sets off. There must be a stop. */
void rk_tour_begin(rk_tour *tour, double now, double wait_seconds);

/* Sets the input to hold from `now`, for about `step_seconds`. While it rests, the room's word on
 * its place is current, and the caller may correct `x` and `z`. */
void rk_tour_steer(rk_tour *tour, double now, double step_seconds);
