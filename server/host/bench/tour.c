#include "host/bench/tour.h"

#include <math.h>

void rk_tour_steer(rk_tour *tour, double now, double step_seconds) {
  double walked = tour->speed * (now - tour->steered_at);
  tour->x += tour->move_x * walked;
  tour->z -= tour->move_y * walked;
  tour->steered_at = now;
  if (tour->stops.count == 0 || (tour->resting && now < tour->rests_until)) return;
  if (tour->resting) tour->next++;

  rk_stop stop = tour->stops.items[tour->next % tour->stops.count];
  double x = stop.x - tour->x, z = stop.z - tour->z, distance = sqrt(x * x + z * z);
  tour->resting = distance <= tour->speed * step_seconds * 0.6;
  /* Half a step early, so that the rest ends on the nearest step rather than the one after. */
  tour->rests_until = now + tour->rest_seconds - step_seconds / 2;
  tour->move_x = tour->resting ? 0 : x / distance;
  tour->move_y = tour->resting ? 0 : -z / distance;
}
