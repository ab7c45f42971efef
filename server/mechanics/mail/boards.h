/* Leaderboards. A world only sends scores out. The store keeps them, and ranks them. */
#pragma once

#include "world/world.h"

enum { RK_BOARD_KEY_BYTES_MAX = RK_NAME_BYTES_MAX + 24 };

typedef struct rk_board {
  char key[RK_BOARD_KEY_BYTES_MAX + 1]; /* Its name and period: "kills", "kills@w2870". */
  bool low;                             /* The lowest score ranks first. */
  rk_value keep;                        /* "max", "min", "sum" or "last". */
} rk_board;

/* The board as it stands at that date. Returns false for a name that the game does not declare. */
bool rk_board_find(const rk_game *game, const char *name, double date, rk_board *board);

/* Its verb puts `{score: {board, keep, player, name, score}}` in the outbox. */
extern const rk_mechanic rk_boards_mechanic;
