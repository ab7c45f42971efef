/* What a connection says after its hello. */
#pragma once

#include "room/host.h"

/* One whole message after the hello. A bad one closes the link. */
void rk_link_receive(rk_link *link, const uint8_t *bytes, size_t size, uint64_t now_us);

/* The link is closed once the leave is committed. */
void rk_link_leave(rk_link *link);
