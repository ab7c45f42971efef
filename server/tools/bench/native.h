/* The dialect of Roomkeep's own protocol, for any game. A bot reads only what it needs: where the
 * stations are, where it is, how many ticks passed, and how many goods moved. */
#pragma once

#include "protocol/pack.h"
#include "tools/bench/swarm.h"

/* How to read one of a frame's steps. */
typedef struct rk_step_legend {
  uint8_t meaning, operands;
} rk_step_legend;

/* The context of a swarm in this dialect. Set the first five, and leave the rest zero. */
typedef struct rk_native {
  const char *game_path; /* "/rooms/GAME", after any prefix. */
  const char *room_prefix;
  size_t room_size; /* 0 for the game's `maxPlayers`. */
  size_t stops_max; /* A bot visits so many of the stations, in the order of their ids. */
  rk_buffer secret; /* Signs the bots' tokens. Where it is empty, they are guests. */

  /* Learnt from a welcome. */
  RK_ARRAY(rk_step_legend) legend;
  double tick_rate, speed, station_trait;

  rk_unpacker unpacker;
  rk_buffer out;
} rk_native;

extern const rk_dialect rk_native_dialect;

void rk_native_free(rk_native *native);
