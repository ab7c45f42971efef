/* What a restore had no place for is kept aside on the entity, until the game has one again. */
#pragma once

#include "world/trait.h"

/* Gives a trait that was just attached whatever was kept aside for it. */
void rk_revive_aside(rk_world *world, rk_component *component);
extern const rk_trait rk_aside_trait, rk_shelf_trait, rk_removed_trait;
void rk_note_removed(rk_world *world, const rk_component *component);

/* For a trait that a scene has given back, so that a restore does not take it off again. */
void rk_forget_removed(rk_world *world, const rk_component *component);
