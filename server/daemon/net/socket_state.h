/* Private to the two halves of socket.h: socket.c opens and hears, and socket_out.c writes. */
#pragma once

#include "base/buffer.h"
#include "daemon/net/send_batch.h"
#include "daemon/net/socket_types.h"
#include "daemon/net/tally.h"

#include <sys/queue.h>
#include <uv.h>

struct rk_socket {
  rk_sockets *sockets;
  struct lws *wsi;
  const rk_socket_ops *ops; /* NULL once its owner has closed it or been told of its end. */
  void *context;
  int fd; /* Once it is open. */
  bool open, dialled;
  bool batched; /* A frame of its is in the batch. */
  bool mute;    /* Its close frame is written or waiting, or it has been cut. */

  rk_buffer piece; /* A message that has not all come. */
  int64_t millicredits;
  uint64_t credited_ms;     /* When the last part of a message came. */
  uint64_t bytes_explained; /* Of those that the kernel has taken from the peer. */

  rk_buffer backlog; /* Frames that wait for the kernel, from `backlog_at`. */
  size_t backlog_at, backlog_largest;
  bool overflowed;

  unsigned age_seconds, quiet_seconds, stalled_seconds, closing_seconds, silent_seconds_max;
  uint64_t origin;
  char *dial_header; /* May be NULL. */
  LIST_ENTRY(rk_socket) link;
};

struct rk_sockets {
  uv_loop_t *loop;
  struct lws_context *lws; /* libwebsockets clears it once it has let go of the loop. */
  struct lws_vhost *vhost;
  LIST_HEAD(, rk_socket) all;
  rk_socket *adopting;
  rk_send_batch *batch; /* NULL where the system has no io_uring for us. */
  bool corked;
  rk_tally by_origin;
  rk_buffer scratch;
  rk_socket_stats stats;
};
