/* A station trades with the carriers that stand in it or press on it. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_station_trait;
enum {
  RK_STATION_DIRECTION,
  RK_STATION_ACTIVATION,
  RK_STATION_INTERVAL,
  RK_STATION_RADIUS,
  RK_STATION_CAPACITY,
  RK_STATION_ACCEPTS,
  RK_STATION_STORE,
  RK_STATION_TARGETS,
  RK_STATION_PROMPT,
  RK_STATION_ENABLED,
};

bool rk_is_recovery_station(const rk_entity *entity);

/* Gives a restored station the store that its settings call for, or takes away one that they do
 * not. It does nothing to any other entity. */
void rk_station_settle(rk_world *world, rk_entity *entity);
