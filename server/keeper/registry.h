/* The keeper's data, and its index of rooms.
 *
 * A room is freed only while a store result is being handled, so every other path may walk rooms
 * freely. */
#pragma once

#include "room/room_state.h"

enum { RK_ORIGIN_SLOTS = 4096 };

typedef struct rk_keeper rk_keeper;
typedef struct rk_lane rk_lane;
typedef struct rk_lobby rk_lobby;
typedef struct rk_look rk_look;

/* An edition with the rooms that run it. */
typedef struct rk_deployment {
  const rk_edition *edition;
  rk_catalog *catalog;
  size_t users;       /* Its rooms, and its lobby while it is the one served. */
  bool served;        /* It came from rk_keeper_serve. */
  uint64_t long_pass; /* The latest pass of the schedule in which one of its rooms took long. */
} rk_deployment;

/* What a room takes of the loop's time, and what it is owed. */
typedef struct rk_pace {
  unsigned owed;           /* Beats that are due and have not run. */
  bool queued;             /* It is in the keeper's `queue`. */
  double beat_ns;          /* The mean cost of a beat, with its share of sends and checkpoints. */
  uint64_t recent_ns;      /* Taken since the load was last weighed. */
  bool slipped;            /* It has lost beats since the load was last weighed. */
  unsigned slow_weighings; /* Rises while it loses beats, and falls while it does not. */
  unsigned hopeless_ticks; /* In a row. */
} rk_pace;

/* How busy the host's loop is. See load.c. */
typedef struct rk_load {
  uint64_t weighed_us, outside_ns; /* When it was last weighed, and the work since in no room. */
  double outside, total;           /* Fractions of the loop. */
  double ceiling;                  /* The total at which the host became full. */
  unsigned behind_weighings;       /* In a row, in which ordinary rooms lost beats. */
  bool behind, full;
  uint64_t busy_us; /* The last time that the host was too busy to recover. */
} rk_load;

/* A room, with what only its keeper knows of it. */
typedef struct rk_kept {
  rk_room room;
  rk_deployment *deployment;
  rk_room *same_hash; /* The next in its chain of `rooms_by_name`. */
  size_t index;       /* In `rooms`. */
  rk_lane *lane;
  rk_pace pace;
  bool swept;  /* It was claimed to see whether it has expired. */
  bool hidden; /* As the store was last told. */
} rk_kept;

/* How far the search for expired rooms has come. */
typedef struct rk_sweep_place {
  size_t lobby, kind;
  char after[RK_STORE_NAME_BYTES_MAX + 1];
  uint64_t tag, due_us;
} rk_sweep_place;

struct rk_keeper {
  rk_host host;
  bool draining;

  RK_ARRAY(rk_lobby *) lobbies;
  RK_ARRAY(rk_room *) rooms;
  rk_id_map rooms_by_name, rooms_by_epoch;

  RK_ARRAY(rk_lane *) lanes;
  RK_ARRAY(rk_room *) queue; /* Costly rooms that are owed beats. */
  uint64_t pass, greedy_rest_us;
  rk_load load;

  size_t outbox_taken;
  uint64_t renewal_tag, renewal_us; /* When it was sent or, with no tag, when it is due. */
  bool store_failed;                /* Since the last renewal that was answered. */

  rk_id_map makings; /* By the tag of each one's request. */
  RK_ARRAY(rk_look *) looks;
  uint64_t look_us, looks_made;
  rk_sweep_place sweep;

  uint64_t knock_tag, knock_us, knocks; /* The one that is unanswered, the next, and their count. */

  uint64_t origins[RK_ORIGIN_SLOTS]; /* When each has its whole allowance of new rooms again. */
};

/* Each is the first member of the other. */
static inline rk_kept *rk_kept_of(const rk_room *room) { return (rk_kept *)room; }
static inline rk_keeper *rk_keeper_of_host(rk_host *host) { return (rk_keeper *)host; }

static inline rk_keeper *rk_keeper_of(const rk_room *room) { return rk_keeper_of_host(room->host); }

void rk_keeper_enlist(rk_keeper *keeper, rk_room *room);
void rk_keeper_delist(rk_keeper *keeper, rk_room *room);
rk_room *rk_registry_find(const rk_keeper *keeper, const char *game, const char *id);

/* NULL while the host takes players, or else why not. */
const char *rk_registry_refusal(const rk_keeper *keeper);

/* The room's seats that are taken. One that takes no newcomers is listed as full, on every host. */
size_t rk_seats_listed(const rk_room *room);

/* What a renewal tells the store of the room. */
rk_store_lease rk_room_lease(const rk_room *room);

/* Renews the room's lease at once, where other hosts' listings need what is new in it. */
void rk_room_announce(rk_room *room);

/* It starts with no users, and is freed with its last. */
rk_deployment *rk_deployment_create(const rk_edition *edition);
void rk_deployment_release(rk_keeper *keeper, rk_deployment *deployment);
void rk_edition_retire(const rk_keeper *keeper, const rk_edition *edition);
