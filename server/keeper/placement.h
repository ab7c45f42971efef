/* A connection's way to a seat: finding its room, or opening it. */
#pragma once

#include "keeper/registry.h"
#include "room/link.h"

/* As rk_keeper_join. */
rk_link *rk_placement_join(rk_keeper *keeper, const rk_join *join, uint64_t now_us);

/* Takes a link that is in no room to a seat, to a room's `waiting`, or to its close. */
void rk_link_place(rk_link *link);

/* Places every waiting link again, in the order of their coming. */
void rk_waiting_place(rk_room *room);

/* For a room that the store has never saved: closes links until one may make it. */
void rk_waiting_limit_new_room(rk_room *room);

/* Makes the room, and asks the store for it. */
rk_room *rk_keeper_add_room(rk_keeper *keeper, rk_deployment *deployment, rk_value id,
                            uint64_t seed);

/* Only before the room has a world. */
void rk_room_set_deployment(rk_room *room, rk_deployment *deployment);

/* Frees the room, and tells no one. */
void rk_keeper_remove_room(rk_room *room);
