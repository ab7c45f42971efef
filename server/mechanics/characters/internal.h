/* What characters.c and players.c share. */
#pragma once

#include "mechanics/characters/characters.h"

/* Gives her what today's settings say, leaving alone what play has written. */
bool rk_character_author(rk_world *world, rk_entity *character, rk_error *error);

/* An event whose one member is the character. */
extern const rk_shape rk_character_event[];
void rk_character_emit(rk_world *world, rk_value topic, const rk_entity *character);

bool rk_check_character(const rk_entity *entity, rk_error *error);
