/* A station trades with the carriers that stand in it or press on it. */
#pragma once

#include "mechanics/carrying/station_trait.h"
#include "world/world.h"

/* Gives a restored station the store that its settings call for, or takes away one that they do
 * not. It does nothing to any other entity. */
void rk_station_settle(rk_world *world, rk_entity *entity);
