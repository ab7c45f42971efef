/* WebSockets over libwebsockets, with its traps handled in this one place. A socket carries whole
 * binary messages in order, is written to at once from wherever the caller stands, notices a silent
 * peer, and closes with a code that arrives. No function here calls back into its caller. */
#pragma once

#include "daemon/net/http.h"
#include "protocol/wire.h"

enum {
  RK_SOCKET_HEADROOM_BYTES = 16,
  RK_SOCKET_SILENT_SECONDS = 12, /* A quiet peer is pinged, and has this long in all. */
  RK_SOCKET_STALL_SECONDS = 30,  /* With bytes waiting for a peer that takes none. */
  RK_SOCKET_BACKLOG_BYTES_MAX = 2 * 1024 * 1024, /* Waiting, besides the largest message. */
  /* Each frame that a peer sends spends one, and so does each KiB. */
  RK_SOCKET_CREDITS_PER_SECOND = 300,
  RK_SOCKET_CREDITS_MAX = 1500,
  RK_SOCKET_CONTROL_BYTES_PER_SECOND = 8 * 1024, /* Pings and pongs. */
};

typedef struct rk_sockets rk_sockets;
typedef struct rk_socket rk_socket;

typedef enum rk_ending {
  RK_ENDED_BY_PEER, /* It sent a close frame. */
  /* The same, as "going away" after a time with no message. Chromium keeps a frozen tab's socket
   * open and closes it so when the tab wakes, a moment before the page connects again. */
  RK_ENDED_WAKING,
  RK_ENDED_REFUSED, /* It broke a limit, and was sent one. */
  RK_ENDED_LOST,
  RK_ENDED_SILENT,
  RK_ENDED_STALLED,
} rk_ending;

typedef struct rk_socket_ops {
  /* The bytes last for the call. May be NULL. */
  void (*message)(void *context, const uint8_t *bytes, size_t size);
  /* The socket is gone. `reason` is the close frame's, or empty. */
  void (*ended)(void *context, rk_ending how, const char *reason);
  /* Once a second. May be NULL. */
  void (*pulse)(void *context);
} rk_socket_ops;

typedef struct rk_socket_stats {
  size_t count; /* Those that are still closing included. */
  uint64_t bytes_sent, bytes_received, messages_sent, messages_received;
  uint64_t pieces_received; /* Reads that left a message unfinished. */
} rk_socket_stats;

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

/* Takes the exchange. Answers NULL where it has refused the handshake, or lost the peer. */
rk_socket *rk_socket_accept(rk_sockets *sockets, rk_exchange *exchange, uint64_t origin,
                            const rk_socket_ops *ops, void *context);

/* A socket to another host, which is trusted with any size and rate. Everything is copied. */
typedef struct rk_dial_def {
  const char *ip; /* Never a name, which libwebsockets would resolve on the loop. */
  unsigned port;
  const char *path;
  const char *header; /* One more line for the request. */
  unsigned silent_seconds;
} rk_dial_def;

/* It may be sent to at once. Answers NULL where the connection failed on the spot. */
rk_socket *rk_socket_dial(rk_sockets *sockets, const rk_dial_def *def, const rk_socket_ops *ops,
                          void *context);

void rk_socket_send(rk_socket *socket, const void *bytes, size_t size);

/* The same with no copy, for bytes with RK_SOCKET_HEADROOM_BYTES before them. Those are written
 * over, and on a dialled socket so is the message. */
void rk_socket_send_in_place(rk_socket *socket, uint8_t *bytes, size_t size);

/* The caller is done with the socket, and hears no more of it. What was sent still arrives. */
void rk_socket_close(rk_socket *socket, rk_close code, const char *reason);
