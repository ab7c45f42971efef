/* The pathfinder, for walkers in the room and for the guide on the page. It reads the world's
 * `obstacle` and `navCost` entities and the scene's bounds. */
#pragma once

#include "world/world.h"

typedef struct rk_path_query {
  double from_x, from_z, to_x, to_z;
  double within_metres; /* Coming this near to the goal is arriving. */
  rk_entity *walker;    /* Its own obstacle is not in its way. It may be NULL. */
} rk_path_query;

/* The cheapest way for a body, as a flat list `x, z, x, z, ...` of the corners after the start,
 * ending where it arrives. Nil where there is no way. */
rk_value rk_path_find(rk_world *world, const rk_path_query *query);
