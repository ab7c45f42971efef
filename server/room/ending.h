/* Saving a room, and the ways in which it ends. Each ends in a last checkpoint, and the keeper
 * frees the room when that is answered. */
#pragma once

#include "room/host.h"

/* Starts the checkpoint that is wanted, if any. A room that cannot be written fails. */
void rk_room_save(rk_room *room);

/* Commits now, changed or not; or after the checkpoint that is in flight. */
void rk_room_checkpoint(rk_room *room);

/* Everyone leaves and is told `kicked`, the room commits, and it closes. No hand-over. */
void rk_room_close(rk_room *room);

/* Stops with nothing more written, and gives its lease back. */
void rk_room_abandon(rk_room *room);

/* Commits with each player's place and stack kept for her, wherever the room next opens. */
void rk_room_hand_over(rk_room *room);

/* For a room with no world: deletes its record, whose losses rk_charter_read has counted. */
void rk_room_expire(rk_room *room);

/* Logs that the room `what`, and abandons it. What is stored stays as it is. */
void rk_room_fail(rk_room *room, const char *what, const rk_error *cause);

/* For the `closed` hook. The first that is set stands. */
void rk_room_set_problem(rk_room *room, const char *problem);
