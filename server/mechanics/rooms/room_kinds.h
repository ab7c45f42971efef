/* Kinds of room. A room's id says which kind it is, so any host knows with no look-up. What its
 * maker chose besides is its charter, `{params, owner, teams}`, which the rules read in
 * `world.room`. */
#pragma once

#include "world/world.h"

enum {
  RK_ROOM_KINDS_MAX = 64,
  RK_ROOM_KIND_BYTES_MAX = 24, /* So that an id has space for what follows the kind. */
  RK_PARAMS_BYTES_MAX = 1024,  /* As JSON. */
};

typedef enum rk_access {
  RK_ACCESS_PUBLIC,
  RK_ACCESS_PRIVATE,
  RK_ACCESS_PERSONAL,
  RK_ACCESS_SENT,
} rk_access;

typedef struct rk_room_kind {
  rk_value name; /* Nil for the rooms of no kind, which follow `room`. */
  rk_room_settings settings;
  rk_access access;
  rk_shape params; /* A record. */
  unsigned max_spectators;
  double keep_seconds; /* INFINITY where an empty room's save is kept for ever. */
} rk_room_kind;

/* The first is that of the rooms with no kind. NULL past the last. */
const rk_room_kind *rk_room_kind_at(const rk_game *game, size_t index);

/* Never NULL. */
const rk_room_kind *rk_room_kind_of(const rk_game *game, const char *room_id);

/* `name` is any value; nil names the rooms of no kind. Returns NULL, with the nearest name in the
 * error, for a kind that the game does not have. */
const rk_room_kind *rk_room_kind_require(const rk_game *game, rk_value name, rk_error *error);

static inline bool rk_room_kind_has_params(const rk_room_kind *kind) {
  return kind->params.members->type != RK_SHAPE_END;
}

/* Checks the params that a room is asked for with, and gives the caller all of the kind's. Equal
 * params come out as the same bytes. */
bool rk_room_params_check(const rk_room_kind *kind, rk_value given, rk_value *params,
                          rk_error *error);

/* Returns a stored room's params as today's game has them. One that is new, or that has changed its
 * type, takes its default. */
rk_value rk_room_params_today(const rk_room_kind *kind, rk_value stored);

/* Tells a new world which room it is. Call it before rk_engine_open. */
void rk_world_set_charter(rk_world *world, rk_value room_id, rk_value charter);

/* Nil and the rooms of no kind, for a world that has been told nothing. */
rk_value rk_world_room_id(rk_world *world);
const rk_room_kind *rk_world_room_kind(rk_world *world);

extern const rk_shape rk_room_kind_name_shape, rk_player_id_shape, rk_params_shape;
extern const rk_mechanic rk_room_kinds_mechanic;
