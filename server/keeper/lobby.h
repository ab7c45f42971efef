/* Listing and quick join. Callers who ask together share one request to the store. Its counts are
 * as old as the last renewals, so this host's own rooms are counted afresh, and a seat that quick
 * join has named is counted as taken until its player arrives. */
#pragma once

#include "keeper/registry.h"

typedef struct rk_lobby_caller {
  uint64_t tag;
  bool quick;
} rk_lobby_caller;

/* Seats that quick join has promised in one room. */
typedef struct rk_promise {
  char room[RK_STORE_NAME_BYTES_MAX + 1];
  uint32_t seats;
  uint64_t until_us, rest_until_us;
} rk_promise;

/* A served game, across its editions. */
struct rk_lobby {
  rk_value name;
  rk_deployment *deployment;
  uint64_t tag;  /* Of the listing that awaits an answer, or 0. */
  bool filtered; /* That listing leaves out the rooms that are full. */
  RK_ARRAY(rk_lobby_caller) callers;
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

/* Returns false for a game that is not served. Otherwise the `listed` hook answers later. */
bool rk_lobby_call(rk_keeper *keeper, const char *game, rk_lobby_caller caller, uint64_t now_us);
