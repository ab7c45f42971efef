/* The way into a room's world, through its recording, and the way out, through its stream. */
#pragma once

#include "room/action.h"
#include "room/host.h"

/* As rk_action_apply. */
bool rk_room_act(rk_room *room, const rk_action *action, rk_value *result, rk_error *error);

/* For an action with no result, which does nothing if it fails. */
void rk_room_do(rk_room *room, rk_action action);

/* Between ticks: delivers the waiting events, which no checkpoint may pass over. */
void rk_room_deliver(rk_room *room);

/* Sends each page what has changed. */
void rk_room_send(rk_room *room);

/* A request that names the room and its epoch. */
rk_store_request rk_room_request(const rk_room *room, rk_store_op op);
