/* `room` in game.json, as the game was loaded. */
#pragma once

#include "base/value.h"

#include <stdbool.h>

typedef struct rk_room_settings {
  unsigned max_players, tick_rate, send_rate;
  double checkpoint_seconds, reconnect_seconds, rewind_seconds;
  double sight_metres; /* 0 where pages are sent the whole room. */
  bool save_world;
  bool listed;    /* Its rooms show in the list, and quick join may pick them. */
  rk_value scene; /* The first, where that is not the game's `start`. */
} rk_room_settings;
