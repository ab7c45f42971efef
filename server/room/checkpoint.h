/* The one write path: a room's record and those of the players it holds, from one tick. */
#pragma once

#include "room/host.h"

/* Makes the checkpoint that is wanted, or a closing room's last, unless one is in flight. It fails
 * where the room cannot be written as a record. */
bool rk_checkpoint_start(rk_room *room, rk_error *error);

/* Sends the one in flight, unchanged. */
void rk_checkpoint_send(rk_room *room);

/* The store was away. */
void rk_checkpoint_retry_later(rk_room *room);

/* It is committed: answers the commands that waited for it, and frees the seats that it released.
 */
void rk_checkpoint_land(rk_room *room);

/* Drops the one in flight. */
void rk_checkpoint_forget(rk_room *room);
