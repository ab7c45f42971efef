/* The engine as a room sees it: every mechanic together, and a world's way into and out of a save.
 * Saves are values. Turning them into bytes is the room's job. */
#pragma once

#include "world/world.h"

/* rk_game_create with every mechanic. */
rk_game *rk_engine_load(rk_value document, rk_value mods, rk_problems *problems);

/* What a page may know of game.json: no entry, archetype, hook or unstreamed default. It loads as
 * a game with the same traits, in the same order. */
rk_value rk_engine_public_document(const rk_game *game);

/* Fills a new world from `save`, or for nil from the game alone, then delivers the spawn events
 * and `room.opened`. It runs no tick. On failure the save is damaged, or holds what development
 * refuses: destroy the world, and leave the save as it is. */
bool rk_engine_open(rk_world *world, rk_value save, double seconds_away, rk_error *error);

/* The room's record, between ticks; for a game that saves no world, nil, or the world that an
 * earlier version saved. A hand-over's is made for every game, and also keeps each connected
 * player's place and stack for her. The ledger is audited first. */
rk_value rk_engine_save(rk_world *world, bool hand_over);

/* Makes a character from a player's record in a new world, with nothing else in it, to learn what
 * the game makes of the record. Destroy the world afterwards. */
bool rk_engine_try_character(rk_world *world, rk_value player_id, rk_value record, rk_error *error);

/* Audits a save without its game. `totals`, where given, gets `{goods: {kind: count}, coins}`,
 * with what is kept aside included. */
bool rk_engine_verify_save(rk_value save, rk_value *totals, rk_error *error);

/* The coins in a record from rk_character_save. */
double rk_engine_player_coins(rk_value record);

/* For replays and the inspector: `{tick, world, entities}`, each entity as `{id, kind, tags,
 * traits}` with every field, hidden ones too. */
rk_value rk_engine_dump(rk_world *world);

extern const rk_mechanic rk_saves_mechanic;
