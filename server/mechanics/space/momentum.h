/* What moves a body besides its own walk: a script's moves and pushes, and gravity. */
#pragma once

#include "world/world.h"

/* One tick of every body's fall, and of the pushes that have not yet faded. */
void rk_drift_bodies(rk_world *world);

/* Ends its pushes and its fall. */
void rk_momentum_clear(rk_world *world, rk_entity *body);

extern const rk_mechanic rk_momentum_mechanic;
