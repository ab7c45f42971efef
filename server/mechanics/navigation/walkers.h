/* Walkers: entities that the room walks to a point or after another entity, round obstacles. */
#pragma once

#include "world/world.h"

extern const rk_mechanic rk_walkers_mechanic;
