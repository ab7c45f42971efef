/* Plain data: an entry's components that name no trait. */
#pragma once

#include "world/entity_data.h"

/* All of an entity's, as one bare map. */
extern const rk_trait rk_plain_data_trait;
extern const rk_trait rk_changed_data_trait;
/* Whether the name is plain data on this entity, on another, or in the game's entries. */
bool rk_is_plain_data(rk_world *world, const rk_entity *entity, rk_value name);
/* Gives the entity the plain data of its entry, under what play has changed. */
void rk_plain_author(rk_world *world, rk_entity *entity, rk_value values);
bool rk_plain_set(rk_world *world, rk_entity *entity, rk_value name, rk_value value,
                  rk_error *error);
void rk_plain_remove(rk_world *world, rk_entity *entity, rk_value name);

/* The map that either of the two traits holds on the entity. It is borrowed. */
rk_value rk_plain_values(const rk_entity *entity, const rk_trait *trait);
