/* The date of a world. It counts ticks from the last date that it was given, so it is the same in a
 * replay, and the room need correct it only when it has drifted. */
#include "world/world.h"
#include "world/world_data.h"

#include <math.h>

double rk_world_date_of_tick(const rk_world *world, double tick) {
  return world->def.now + (tick - (double)world->dated_tick) / world->def.room->tick_rate;
}

double rk_world_now(const rk_world *world) {
  return rk_world_date_of_tick(world, (double)world->tick);
}

void rk_world_set_now(rk_world *world, double now) {
  world->def.now = now;
  world->dated_tick = world->tick;
}

uint64_t rk_world_tick_of_date(const rk_world *world, double date, double seconds_max) {
  double seconds = fmin(date - rk_world_now(world), seconds_max);
  bool has_come = seconds < rk_world_delta_seconds(world) / 2;
  return world->tick + (has_come ? 0 : rk_world_ticks(world, seconds));
}
