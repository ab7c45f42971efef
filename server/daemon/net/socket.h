/* WebSockets over libwebsockets, with its traps handled in this one place. A socket carries whole
 * binary messages in order, is written to at once from wherever the caller stands, notices a silent
 * peer, and closes with a code that arrives. No function here calls back into its caller. */
#pragma once

#include "daemon/net/http.h"
#include "daemon/net/socket_types.h"
#include "protocol/wire.h"

rk_sockets *rk_sockets_create(uv_loop_t *loop, rk_error *error);

/* Call it once a second: it is the clock of the time limits. They count pulses, not time, so a
 * host that stood still does not blame its peers. */
void rk_sockets_pulse(rk_sockets *sockets);

const rk_socket_stats *rk_sockets_stats(const rk_sockets *sockets);
size_t rk_sockets_count_from(const rk_sockets *sockets, uint64_t origin);

/* Ends every socket as lost. Destroy it once the loop has run dry. */
void rk_sockets_close(rk_sockets *sockets);
void rk_sockets_destroy(rk_sockets *sockets);

bool rk_socket_is_wanted(const rk_http_head *request);

/* Takes the exchange. Returns NULL where it has refused the handshake, or lost the peer. */
rk_socket *rk_socket_accept(rk_sockets *sockets, rk_exchange *exchange, uint64_t origin,
                            const rk_socket_ops *ops, void *context);

/* A socket to another host, which is trusted with any size and rate. Everything is copied. */
typedef struct rk_dial_def {
  const char *ip; /* Never a name, which libwebsockets would resolve on the loop. */
  unsigned port;
  const char *host; /* For the Host header. */
  const char *path;
  const char *subprotocol; /* May be NULL. */
  const char *header;      /* One more line for the request, or NULL. */
  unsigned silent_seconds;
} rk_dial_def;

/* It may be sent to at once. Returns NULL where the connection failed on the spot. */
rk_socket *rk_socket_dial(rk_sockets *sockets, const rk_dial_def *def, const rk_socket_ops *ops,
                          void *context);

void rk_socket_send(rk_socket *socket, const void *bytes, size_t size);

/* The same with no copy, for bytes with RK_SOCKET_HEADROOM_BYTES before them. Those are written
 * over, and on a dialled socket so is the message. */
void rk_socket_send_in_place(rk_socket *socket, uint8_t *bytes, size_t size);

/* While the sockets are corked, small messages are gathered, and uncorking sends them all in one
 * system call. Uncork before the loop runs again. Without io_uring, corking changes nothing. */
void rk_sockets_cork(rk_sockets *sockets, bool corked);

/* The caller is done with the socket, and hears no more of it. What was sent still arrives. */
void rk_socket_close(rk_socket *socket, rk_close code, const char *reason);
