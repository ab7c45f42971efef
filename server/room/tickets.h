/* Keeps the store's tickets in step with the waits of a room's characters. A party has a ticket
 * while all of it is here. Tickets travel in checkpoints, so a wait that was undone is never seen,
 * and a player who is released has none. */
#pragma once

#include "room/host.h"

/* In each tick, after the joins. It ends the wait of a party that a crash has left incomplete. */
void rk_tickets_tend(rk_room *room);

/* Whether anyone's wait has changed since the last checkpoint. */
bool rk_tickets_changed(const rk_room *room);

/* Adds the changes to the checkpoint that is being made. */
void rk_tickets_write(rk_room *room, rk_store_passage *passage);
