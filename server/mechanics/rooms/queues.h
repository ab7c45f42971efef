/* Waiting for a match. The wait is a trait on each of a party's characters, and is saved with their
 * players, so it is undone, handed over and restored as all state is. The room keeps the store's
 * tickets in step with it, and the store makes the matches. */
#pragma once

#include "mechanics/rooms/room_kinds.h"

enum { RK_QUEUES_MAX = 64, RK_MATCH_PLAYERS_MAX = 100 };

typedef struct rk_queue {
  rk_value name;
  const rk_room_kind *kind;
  rk_value teams; /* A list of their sizes. */
  double spread;  /* INFINITY where ratings do not count. */
  double spread_per_second;
} rk_queue;

/* NULL past the last, and for a name that is no queue's. */
const rk_queue *rk_queue_at(const rk_game *game, size_t index);
const rk_queue *rk_queue_find(const rk_game *game, rk_value name);

/* All of a party have the same `ticket`, a whole number. `since` is a date. */
extern const rk_trait rk_queued_trait;
enum {
  RK_QUEUED_QUEUE,
  RK_QUEUED_START_TICK,
  RK_QUEUED_TICKET,
  RK_QUEUED_SIZE,
  RK_QUEUED_SINCE,
  RK_QUEUED_RATING,
  RK_QUEUED_PARAMS,
  RK_QUEUED_ROOM,
};

/* Ends the wait of the character's party, if it has one. */
void rk_queue_leave(rk_world *world, rk_entity *character);

/* It rises with each change to anyone's wait, undone ones included. It is no state. */
uint64_t rk_queue_revision(rk_world *world);

extern const rk_mechanic rk_queues_mechanic;
