#pragma once

#include "daemon/backend/errand.h"

/* POST /rooms/GAME on the admin port, once the body has been read: makes a room, and sends players
 * there as the rules would. */
void rk_room_route_make(rk_errand *errand);
