/* The mechanics that world/ itself declares. Every game lists these first. */
#pragma once

#include "world/world.h"

/* The game's name, its room settings and traits, and the verbs on entities and transactions. */
extern const rk_mechanic rk_core_mechanic;
extern const rk_mechanic rk_events_mechanic;
extern const rk_mechanic rk_timers_mechanic;

/* Fails for the world itself, and for a player's character. */
bool rk_check_destroyable(const rk_entity *entity, rk_error *error);

/* The members that a map of default values declares, which live as long as the game. */
const rk_shape *rk_fields_of_defaults(rk_game *game, rk_value defaults);

/* A new map of those fields, with the default of each that `given` leaves out. */
rk_value rk_fields_filled(const rk_shape *fields, rk_value given);

/* `fields` in game.json. */
extern const rk_shape rk_defaults_shape;

/* `room` in game.json. Mechanics add their keys through the group "room". */
extern const rk_shape rk_room_shape;

/* Reads a value of that shape, from which it borrows. */
rk_room_settings rk_room_settings_read(rk_value given);
