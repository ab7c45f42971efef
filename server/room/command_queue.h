/* A player's commands: each runs once, in the next tick, and a durable one is answered only when a
 * checkpoint that holds its writes has landed. */
#pragma once

#include "room/host.h"

/* `id` rises from 1 within a session, and the answers up to `settled` are forgotten. */
void rk_link_command(rk_link *link, uint64_t id, uint64_t settled, rk_value name, rk_value payload);

void rk_command_queue_run(rk_room *room);

/* Answers the durable commands that waited for the checkpoints up to `seq`. */
void rk_command_queue_committed(rk_seat *seat, uint64_t seq);
void rk_command_queue_reset(rk_seat *seat);
