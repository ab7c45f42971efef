/* The limits of a WebSocket, and what it tells its owner. socket.h has the functions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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
  /* The socket is gone. `reason` is the close frame's, or why a dial failed, or empty. */
  void (*ended)(void *context, rk_ending how, const char *reason);
  /* Once a second. May be NULL. */
  void (*pulse)(void *context);
  /* A dialled socket has finished its handshake. May be NULL. */
  void (*opened)(void *context);
} rk_socket_ops;

typedef struct rk_socket_stats {
  size_t count; /* Those that are still closing included. */
  uint64_t bytes_sent, bytes_received, messages_sent, messages_received;
  uint64_t pieces_received; /* Reads that left a message unfinished. */
} rk_socket_stats;
