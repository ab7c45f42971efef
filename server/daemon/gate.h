/* Players' connections, from the handshake to the end: the limits on them, the hello and its token,
 * and then a link to the keeper or a relay to another host. */
#pragma once

#include "daemon/accounts.h"
#include "daemon/games.h"
#include "daemon/net/socket.h"
#include "daemon/token.h"

enum { RK_HELLO_SECONDS = 5 };

typedef struct rk_gate rk_gate;

typedef struct rk_gate_def {
  uv_loop_t *loop;
  const rk_settings *settings;
  rk_logger *log;
  rk_sockets *sockets;
  rk_keeper *keeper;
  const rk_games *games;
  rk_accounts *accounts;
  rk_key guest_key;
  size_t sockets_max; /* Refusing by name takes a socket too. Past this many, HTTP refuses. */
} rk_gate_def;

typedef struct rk_close_count {
  const char *reason; /* A close's name, or how a connection ended without one. */
  uint64_t count;
} rk_close_count;

typedef struct rk_gate_stats {
  size_t connections, relayed;
  RK_ARRAY(rk_close_count) closes;
} rk_gate_stats;

rk_gate *rk_gate_create(const rk_gate_def *def);

/* After every socket has ended. */
void rk_gate_destroy(rk_gate *gate);

/* Call it once a second. */
void rk_gate_pulse(rk_gate *gate);

/* Takes a request for a room's WebSocket. The names are as the path gave them, unchecked. */
void rk_gate_admit(rk_gate *gate, rk_exchange *exchange, const char *game, const char *room);

/* Spends one of the asking address's joins for this minute, and returns whether it had one. */
bool rk_gate_spend_join(rk_gate *gate, const rk_exchange *exchange);

/* Closes with `restarting` every connection that the keeper does not have, now and from now on. */
void rk_gate_drain(rk_gate *gate);

bool rk_gate_is_full(const rk_gate *gate);
const rk_gate_stats *rk_gate_read_stats(const rk_gate *gate);
