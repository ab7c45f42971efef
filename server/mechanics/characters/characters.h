/* A character is a player's entity. The room calls these in a tick's first phase, or between
 * ticks; their events are delivered at the tick's end. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_player_trait;
enum { RK_PLAYER_ID, RK_PLAYER_CONNECTED, RK_PLAYER_NAME };

/* Makes her character, from her record or for nil afresh, and emits `player.joined`. One whom a
 * hand-over awaits gets her id, place and stack back, and `player.resumed`. `name` is text or nil.
 * Answers NULL, with nothing changed, for a record that is damaged. */
rk_entity *rk_character_join(rk_world *world, rk_value player_id, rk_value name, rk_value record,
                             rk_error *error);
void rk_character_drop(rk_world *world, rk_entity *character);
void rk_character_resume(rk_world *world, rk_entity *character);

/* Emits `player.left` and removes the character. It delivers the waiting events itself, while she
 * can still be paid or charged, and then answers her last record. */
rk_value rk_character_leave(rk_world *world, rk_entity *character);

/* Her player's record, as of now. */
rk_value rk_character_save(rk_world *world, const rk_entity *character);

/* The players whom a hand-over still keeps a seat for, as a map's keys. */
rk_value rk_characters_awaited(rk_world *world);

/* Ends that wait early, as when she has joined another room. */
void rk_character_give_up(rk_world *world, rk_value player_id);

/* A press on an entity. One from out of range, or on an entity that she cannot reach or that is
 * gone, does nothing. */
void rk_character_interact(rk_world *world, rk_entity *character, rk_id target);

/* Signals, each with the character. */
extern const rk_signal rk_character_made;     /* The value is her `character` settings. */
extern const rk_signal rk_character_dropped;  /* She disconnected, or is leaving. */
extern const rk_signal rk_character_respawns; /* Before `character.respawned`. */
extern const rk_signal rk_character_presses;  /* The value is an entity within her reach. */

extern const rk_mechanic rk_characters_mechanic;
