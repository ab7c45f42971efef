/* Zones: named circles and boxes, to spawn in and to tell when something comes or goes. */
#pragma once

#include "world/world.h"

/* A seeded random [x, y, z] inside the zone, or nil where there is no such zone. */
rk_value rk_zone_point(rk_world *world, rk_value id);

extern const rk_mechanic rk_zones_mechanic;
