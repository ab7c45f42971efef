/* A viewer is one connection's place in a room's stream. */
#pragma once

#include "base/value.h"

typedef struct rk_viewer rk_viewer;

/* A spectator's `character`: an id that no entity ever has. */
#define RK_NO_CHARACTER ((rk_id)RK_WHOLE_MAX)

typedef struct rk_viewer_def {
  void *context; /* The caller's own, handed back with each message. */
  rk_id character;
  rk_value player_id, token; /* Text, for the welcome. */
} rk_viewer_def;
