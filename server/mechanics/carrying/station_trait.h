/* A station's settings, for the holders and transfers that stations are built on and that only
 * read them. */
#pragma once

#include "world/entity.h"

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

static inline bool rk_is_recovery_station(const rk_entity *entity) {
  const rk_component *station = rk_get(entity, &rk_station_trait);
  return station && rk_text_is(station->fields[RK_STATION_STORE], "recovery");
}
