/* Runs a recording again, entry by entry, and checks each tick against the hash that the room had.
 * It does no I/O: the caller reads the blocks, and loads the game. */
#pragma once

#include "room/recording.h"

typedef struct rk_replay {
  rk_world *world;
  rk_trait_layout *layout; /* For a recording of format 1. */
  bool ticking;
  uint64_t opened_tick;
  uint64_t committed_tick; /* Of the last checkpoint known to have landed, or the opening. */
  bool ended;              /* The room closed. Otherwise its host died, or it is still open. */
  rk_value problem;        /* Why it closed, or nil. */
} rk_replay;

typedef enum rk_replay_step {
  RK_REPLAY_ACTED,     /* `action` was applied. */
  RK_REPLAY_TICKED,    /* A tick ended as it did in the room. */
  RK_REPLAY_DIFFERS,   /* A tick ended otherwise. */
  RK_REPLAY_RULES,     /* Give the world the rules of `value`, a bundle, before the next entry. */
  RK_REPLAY_COMMITTED, /* `committed_tick` has moved. */
  RK_REPLAY_ENDED,
  RK_REPLAY_DAMAGED, /* The entry is of no known form, and did nothing. */
} rk_replay_step;

/* `action` borrows from the entry. `value` is the caller's to release: an action's result, or its
 * message if it failed. */
typedef struct rk_replay_outcome {
  rk_replay_step step;
  rk_action action;
  bool failed;
  rk_value value;
} rk_replay_outcome;

/* Opens the room as it was opened. `def` gives the game, the rules and the observer. Call
 * rk_replay_close whether or not it succeeds. */
bool rk_replay_open(rk_replay *replay, const rk_opening *opening, rk_world_def def,
                    rk_error *error);
void rk_replay_close(rk_replay *replay);

/* The world's hash, as the room that made the recording worked it out. */
uint64_t rk_replay_hash(const rk_replay *replay);

rk_replay_outcome rk_replay_next(rk_replay *replay, rk_value entry);
