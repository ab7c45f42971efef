#include "tools/bench/tour.h"

#include <math.h>

/* A room that slips, or an obstacle, leaves a bot short of where it reckons. Once the room's word
 * has had time to come, it tries again if it is not near. */
enum { APPROACHES_MAX = 3 };
static const double SETTLE_SECONDS = 0.4, NEAR_METRES = 1.2;

void rk_tour_begin(rk_tour *tour, double now, double wait_seconds) {
  tour->move_x = tour->move_y = 0;
  tour->resting = true;
  tour->approaches = APPROACHES_MAX;
  tour->rested_at = now + wait_seconds - tour->rest_seconds;
}

void rk_tour_steer(rk_tour *tour, double now, double step_seconds) {
  double walked = tour->speed * (now - tour->steered_at);
  tour->x += tour->move_x * walked;
  tour->z -= tour->move_y * walked;
  tour->steered_at = now;

  /* Half a step early, so that a rest ends on the nearest step rather than the one after. */
  if (tour->resting && now - tour->rested_at >= tour->rest_seconds - step_seconds / 2) {
    tour->next++;
    tour->approaches = 0;
    tour->resting = false;
  }
  rk_stop stop = tour->stops.items[tour->next % tour->stops.count];
  double x = stop.x - tour->x, z = stop.z - tour->z, distance = sqrt(x * x + z * z);
  if (tour->resting && (now - tour->rested_at < SETTLE_SECONDS || distance <= NEAR_METRES ||
                        tour->approaches == APPROACHES_MAX))
    return;

  tour->resting = distance <= tour->speed * step_seconds * 0.6;
  tour->rested_at = now;
  tour->approaches += tour->resting;
  tour->move_x = tour->resting ? 0 : x / distance;
  tour->move_y = tour->resting ? 0 : -z / distance;
}
