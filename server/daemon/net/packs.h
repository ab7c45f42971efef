/* Copies of files under gzip, each made when it is first asked for and then kept. One is made at a
 * time, on one of libuv's threads. Wherever a limit is met, the file is simply sent as it is. */
#pragma once

#include "daemon/net/http.h"

enum {
  RK_PACK_FILE_BYTES_MIN = 1024,
  RK_PACK_QUEUE_BYTES_MAX = 64 * 1024 * 1024, /* The files that wait to be packed, together. */
  RK_PACK_BYTES_MAX = 16 * 1024 * 1024,       /* One copy. */
  RK_PACKS_BYTES_MAX = 64 * 1024 * 1024,      /* All copies, those being made or sent included. */
  RK_PACKS_MAX = 4096,
  RK_PACK_KEY_BYTES = 160,
};

typedef struct rk_packs rk_packs;

/* `packed` is NULL where there is no copy, or else a body that must be sent. */
typedef void rk_pack_ready(void *context, const rk_body *packed);

/* A copy that was used within `kept_seconds` does not make way for another, so that a site too
 * large to keep is not packed again without end. */
rk_packs *rk_packs_create(uv_loop_t *loop, unsigned kept_seconds);

/* Once the loop has run dry. */
void rk_packs_destroy(rk_packs *packs);

/* Calls `ready` once, now or later, and borrows `plain` until then. `key` differs whenever the
 * bytes do. */
void rk_packs_get(rk_packs *packs, const char *key, const rk_body *plain, rk_pack_ready *ready,
                  void *context);
