/* Traits by name: how scripts and entries read and write them. */
#pragma once

#include "world/game.h"
#include "world/plain.h"

/* Writes a checked map of fields by name, adding the trait if need be. */
bool rk_write_fields(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
                     rk_error *error);

/* Checks and writes what `world:set` was given. */
bool rk_set(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
            rk_error *error);

/* An entry's `components`: each declared trait's, and plain data under any other name. */
extern const rk_shape rk_components_shape;

/* Authors checked components, in the order of the game's traits. */
bool rk_apply_components(rk_world *world, rk_entity *entity, rk_value components, rk_error *error);

/* The same for an entity that must be made: it leaves out, with a warning, each that fails. */
void rk_salvage_components(rk_world *world, rk_entity *entity, rk_value components);

/* Warns of each component that names no trait, and declares it as plain data. */
void rk_note_plain_data(rk_game *game, rk_value components, const rk_path *path,
                        rk_problems *problems);

/* What `entity:get(name)` means. It gives the component or, for plain data, the borrowed value;
 * with NULL and nil the entity has no such thing. It fails for a name that nothing declares. */
bool rk_entity_lookup(rk_world *world, const rk_entity *entity, const char *name,
                      const rk_component **component, rk_value *plain, rk_error *error);

/* A listener: lays what play changed of the plain data over a restored entity. */
bool rk_plain_restore(rk_world *world, rk_entity *entity, rk_value value, rk_error *error);
