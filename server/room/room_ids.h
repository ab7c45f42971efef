/* The ids that hosts give to rooms. Each starts with its kind's name and a hyphen. */
#pragma once

#include "mechanics/rooms/room_kinds.h"
#include "room/host.h"

typedef struct rk_room_name {
  char text[RK_NAME_BYTES_MAX + 1];
} rk_room_name;

/* One that nobody can guess. `kind` is a kind's name, or nil. */
rk_room_name rk_room_id_secret(rk_host *host, rk_value kind);

/* It follows from the owner, so all hosts name the same room with no look-up. It is no secret. */
rk_room_name rk_room_id_personal(const rk_host *host, rk_value game, rk_value kind, rk_value owner);

/* What quick join puts before a number, for public rooms with these params. */
rk_room_name rk_room_id_stem(const rk_game *game, const rk_room_kind *kind, rk_value params);

/* Whether the id promises params that only its record can give. A join alone cannot make it. */
bool rk_room_id_has_params(const rk_room_kind *kind, const char *id);

/* A hash of params, below 2^52, for which nobody can find other params. */
uint64_t rk_params_digest(rk_value params);
