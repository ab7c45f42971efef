/* A projectile is a spawned entity that nothing writes to while it flies. Its transform is where it
 * began, and the room and every page work out its place from the time. */
#pragma once

#include "world/world.h"

extern const rk_mechanic rk_projectiles_mechanic;
