/* Casts: an ability holds its cost back while it winds up, and spends it at release. */
#pragma once

#include "world/world.h"

/* Starts a cast, or emits `cast.refused`. `ability` is any text, and `target` a handle or nil.
 * Returns the refusal's name, or NULL. */
const char *rk_cast(rk_world *world, rk_entity *caster, rk_value ability, rk_value target);
void rk_cast_cancel(rk_world *world, rk_entity *caster);

extern const rk_mechanic rk_abilities_mechanic;
