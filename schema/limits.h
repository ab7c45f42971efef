/* The limits of a game and its world. Those of the wire and the host stand beside their code. */
#pragma once

#include "base/text.h" /* RK_NAME_BYTES_MAX */

enum {
  RK_VALUE_DEPTH_MAX = 32,           /* Lists and maps inside each other, in a game's value. */
  RK_VALUE_BYTES_MAX = 64 * 1024,    /* A trait's field, a payload or an entry, as JSON. */
  RK_GOOD_DATA_BYTES_MAX = 1024,     /* A good's data, as JSON. */
  RK_HOLDER_GOODS_MAX = 10000,       /* A carrier or a store. Recovery has no limit. */
  RK_PREVIEW_ITEMS_MAX = 32,         /* The goods of a store that pages are shown. */
  RK_TRAITS_MAX = 1024,              /* The engine's, the game's and one for each resource. */
  RK_TRAIT_FIELDS_MAX = 64,          /* Each has a bit in a 64-bit mask. */
  RK_INPUTS_MAX = 32,                /* Besides `move`. */
  RK_ENTITIES_MAX = 100000,          /* The highest `spawning.maxEntities`. */
  RK_PLAYERS_MAX = 1000,             /* The highest `room.maxPlayers`. */
  RK_TAGS_MAX = 64,                  /* On an entity or a kind. */
  RK_TIMERS_MAX = 100000,            /* Waiting in one room. */
  RK_MODIFIERS_MAX = 1024,           /* On one entity. */
  RK_EVENT_DEPTH_MAX = 8,            /* Events that handlers emit, in one tick. */
  RK_EVENTS_MAX = 100000,            /* Emitted by scripts and waiting, in one tick. */
  RK_TRANSACTION_DEPTH_MAX = 96,     /* Verbs, hooks and `transact` inside each other. */
  RK_COORDINATE_METRES_MAX = 1000000 /* From the origin, along each axis. */
};

#define RK_WHOLE_MAX 9007199254740991.0 /* 2^53 - 1: coins, counts, ids and ticks. */
#define RK_SECONDS_MAX 1e9              /* Any duration. */
