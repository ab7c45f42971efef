/* The sizes of the names that the store keeps. */
#pragma once

#include <stddef.h>

enum {
  RK_STORE_NAME_BYTES_MAX = 64,     /* A game's name, a room's id, a kind or a queue. */
  RK_STORE_PLAYER_BYTES_MAX = 255,  /* A player's id: UTF-8, with no NUL. */
  RK_STORE_ADDRESS_BYTES_MAX = 263, /* HOST:PORT. */
};
