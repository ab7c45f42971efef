/* Listing and quick join. Callers who ask the same together share one request to the store. Its
 * counts are as old as the last renewals, so this host's own rooms are counted afresh, and a seat
 * that quick join has named is counted as taken until its player arrives. */
#pragma once

#include "keeper/registry.h"
#include "keeper/room_ask.h"

typedef struct rk_lobby_query rk_lobby_query;

/* Seats that quick join has promised in one room. */
typedef struct rk_promise {
  char room[RK_STORE_NAME_BYTES_MAX + 1];
  uint32_t seats;
  uint64_t until_us, rest_until_us;
} rk_promise;

/* A game, across its editions. */
struct rk_lobby {
  rk_value name;
  rk_deployment
      *deployment; /* NULL for one that is not served, and has only rk_keeper_open's rooms. */
  RK_ARRAY(rk_lobby_query *) queries; /* Each awaits the store's answer. */
  RK_ARRAY(rk_promise) promises;
};

rk_lobby *rk_lobby_find(const rk_keeper *keeper, const char *game);
rk_lobby *rk_lobby_create(rk_keeper *keeper, const char *game);
void rk_lobby_destroy(rk_lobby *lobby);
void rk_lobby_arrived(rk_lobby *lobby, const char *room);
void rk_lobby_shun(const rk_room *room);                   /* For one that cannot be opened. */
void rk_lobby_rest(const rk_room *room, uint64_t seconds); /* Meanwhile it is not opened here. */
bool rk_lobby_is_resting(const rk_lobby *lobby, const char *room, uint64_t now_us);
void rk_lobby_answer(rk_keeper *keeper, const rk_store_result *result);

/* As rk_keeper_list_rooms and rk_keeper_find_room. */
bool rk_lobby_list(rk_keeper *keeper, const rk_room_ask *ask, rk_error *error);
bool rk_lobby_find_room(rk_keeper *keeper, const rk_room_ask *ask, rk_error *error);

/* As rk_host's `seek`. */
void rk_lobby_seek(rk_room *room, uint64_t party, unsigned seats, const rk_room_kind *kind,
                   rk_value params);
