/* What becomes of a room when the store answers one of its requests. Each may free the room. */
#pragma once

#include "keeper/registry.h"

void rk_room_hear_store(rk_room *room, const rk_store_result *result);

/* Another host has taken the room, or one of its players. */
void rk_room_fenced(rk_room *room);
