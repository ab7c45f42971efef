/* The trait that says which player a character belongs to. It stands apart from characters.h for
 * the mechanics that characters are built on, which only read it. */
#pragma once

#include "world/trait.h"

extern const rk_trait rk_player_trait;
enum { RK_PLAYER_ID, RK_PLAYER_CONNECTED, RK_PLAYER_NAME };
