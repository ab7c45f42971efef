/* Sends published events to the backend, signed as Standard Webhooks says. An event stays in the
 * store until the backend has taken it, so any host may send it, and a crash can only repeat it. */
#pragma once

#include "daemon/log.h"
#include "daemon/net/fetcher.h"
#include "daemon/pacer.h"

typedef struct rk_webhook rk_webhook;

/* Appends the key in a file that holds "whsec_" and base64. */
bool rk_webhook_read_key(const char *path, rk_buffer *key, rk_error *error);

typedef struct rk_webhook_def {
  uv_loop_t *loop;
  rk_pacer *pacer;
  rk_fetcher *fetcher;
  rk_logger *log;
  const char *url;
  const rk_buffer *key;
} rk_webhook_def;

typedef struct rk_webhook_stats {
  uint64_t delivered, failed;
} rk_webhook_stats;

rk_webhook *rk_webhook_create(const rk_webhook_def *def);

/* Starts on no more events. */
void rk_webhook_stop(rk_webhook *webhook);

/* Zeroes for NULL. */
rk_webhook_stats rk_webhook_read_stats(const rk_webhook *webhook);

/* After its fetcher and its pacer. The loop must run once more. */
void rk_webhook_destroy(rk_webhook *webhook);
