/* Carries a player's messages to the host that owns the room, and that host's messages back. */
#pragma once

#include "daemon/net/socket.h"
#include "daemon/token.h"

typedef struct rk_relay rk_relay;

/* Everything is copied. */
typedef struct rk_relay_def {
  uv_loop_t *loop;
  rk_sockets *sockets;
  const char *owner; /* HOST:PORT. */
  const char *game, *room;
  const rk_message *hello;
  rk_ip client;
  rk_key key;              /* One that all hosts share. */
  unsigned silent_seconds; /* An owner that says nothing for this long has lost the room. */
  void (*deliver)(void *context, const uint8_t *bytes, size_t size);
  /* The relay is gone, and the player's connection should be closed with this. `trouble` is for the
   * log, or NULL where the close was the owner's own. */
  void (*ended)(void *context, rk_close code, const char *reason, const char *trouble);
  void *context;
} rk_relay_def;

/* Returns NULL where it failed on the spot. It never calls back from within a call to it. */
rk_relay *rk_relay_start(const rk_relay_def *def);
void rk_relay_send(rk_relay *relay, const uint8_t *bytes, size_t size);

/* With `returning`, the owner keeps the player's seat and stack, as in a hand-over. */
void rk_relay_stop(rk_relay *relay, bool returning);

/* Whether the request comes from another host's relay and, if so, for whom. */
bool rk_relay_recognise(const rk_http_head *request, rk_key key, rk_ip *client);
