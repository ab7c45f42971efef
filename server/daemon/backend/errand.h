/* A request over HTTP that takes steps on the store. Each step either asks the store again, or
 * responds, which ends the errand. */
#pragma once

#include "daemon/daemon_state.h"

typedef struct rk_errand rk_errand;

/* The result is DONE or HELD. For any other, the errand has responded with 503. */
typedef void rk_errand_step(rk_errand *errand, rk_store_result *result);

struct rk_errand {
  rk_daemon *daemon;
  rk_exchange *exchange;
  char game[RK_STORE_NAME_BYTES_MAX + 1];
  char id[RK_STORE_PLAYER_BYTES_MAX + 1]; /* A player's or a room's. */
  rk_value body, reply;                   /* The errand owns both. */
  rk_store_passage passage;               /* Goes with its next request. */
  unsigned tries;
  rk_errand_step *step;
};

rk_errand *rk_errand_start(rk_daemon *daemon, rk_exchange *exchange, const char *game,
                           const char *id);

/* The errand's game as it is served now, or NULL. */
const rk_game *rk_errand_game(const rk_errand *errand);

/* Reads a JSON object into `body`. An empty body is an empty object. Returns false where it has
 * responded. */
bool rk_errand_read_json(rk_errand *errand, const rk_buffer *json);

/* The request gets the errand's game, and its id as the player. */
void rk_errand_ask(rk_errand *errand, rk_post taken_post, rk_errand_step *step);

/* Where `id` is an account that is linked to a guest, makes it the guest's. Then takes the step. */
void rk_errand_follow_link(rk_errand *errand, rk_errand_step *step);

void rk_errand_reply(rk_errand *errand, rk_value taken_json);
void rk_errand_refuse(rk_errand *errand, unsigned status, const char *format, ...) RK_PRINTF(3, 4);
