/* A bot's WebSocket: the least of a client, so that a thousand of them leave the machine's time to
 * the server that they measure. It speaks ws:// alone, and takes any 101 as an upgrade. */
#pragma once

#include "base/buffer.h"

#include <uv.h>

enum { RK_LINK_MESSAGE_BYTES_MAX = 64 * 1024 * 1024 };

typedef struct rk_bot_link rk_bot_link;

/* What many links share. It must outlive them. */
typedef struct rk_bot_link_def {
  uv_loop_t *loop;
  struct sockaddr_storage address;
  const char *host; /* For the Host header. */
  const char *subprotocol;
  void (*opened)(void *context);
  void (*message)(void *context, const uint8_t *bytes, size_t size);
  /* Once, and the link is then gone. `code` is the close frame's, or 0 where there was none. */
  void (*closed)(void *context, int code, const char *reason);
  uint64_t bytes_in, bytes_out; /* With WebSocket framing, without TCP's. */
  char scratch[64 * 1024];
  rk_buffer frame;
} rk_bot_link_def;

rk_bot_link *rk_bot_link_open(rk_bot_link_def *def, const char *path, void *context);

/* One binary message, of less than 64 KiB. A server that has stopped reading loses the link. */
void rk_bot_link_send(rk_bot_link *link, const void *bytes, size_t size);

/* Hangs up. `closed` is called later, from the loop, with this reason. */
void rk_bot_link_close(rk_bot_link *link, const char *reason);
