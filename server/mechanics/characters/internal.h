/* What characters.c and players.c share. */
#pragma once

#include "mechanics/characters/characters.h"

/* Gives her what today's settings say, leaving alone what play has written. */
bool rk_character_author(rk_world *world, rk_entity *character, rk_error *error);

/* An event whose one member is the character. */
extern const rk_shape rk_character_event[];
void rk_character_emit(rk_world *world, rk_value topic, const rk_entity *character);

bool rk_check_character(const rk_entity *entity, rk_error *error);

/* away.c */
extern const rk_trait rk_away_trait;

/* What the shelf, and handles in records, know a player by. The caller owns it. */
rk_value rk_player_key(rk_value player_id);

/* Keeps the id for that player while she is away. */
void rk_away_keep(rk_world *world, rk_value player_id, rk_id id);

/* Returns the id that was kept for her, or 0, and keeps it no longer. */
rk_id rk_away_take(rk_world *world, rk_value player_id);

/* Lets go of each id that nothing in the world names any more. */
void rk_away_prune(rk_world *world);

/* For a player's record: what each handle in `traits` means in any room, by its id here. Nil where
 * there is none. */
rk_value rk_away_describe(rk_world *world, rk_value traits);

/* Returns `traits`, with each handle that `meanings` describes as this room knows it. */
rk_value rk_away_translate(rk_world *world, rk_value traits, rk_value meanings);
