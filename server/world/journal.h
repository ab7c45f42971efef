/* The undo journal. Inside a transaction each change leaves a note of how to reverse it; outside
 * one, as in the engine's own systems, it leaves none. The counters are simply copied in the mark.
 *
 * Nothing is freed when it goes. It waits for rk_sweep, so a rollback only relinks it, and a
 * pointer that C holds across a script's hook stays good. */
#pragma once

#include "world/trait.h"

/* Transactions nest, and end in the reverse of the order in which they began. */
typedef struct rk_mark {
  size_t journal, events;
  uint64_t next_id, random, revision, bytes;
} rk_mark;

rk_mark rk_begin(rk_world *world);
void rk_commit(rk_world *world, rk_mark mark);
void rk_rollback(rk_world *world, rk_mark mark);
