/* Keeps the disk and the database off the loop. Requests that gather while one batch runs become
 * the next, so a slow disk makes batches larger and never makes the loop wait. Call every function
 * from the loop's thread. The queue is as bounded as its callers: one checkpoint to a room. */
#pragma once

#include "saves/store.h"

#include <uv.h>

typedef struct rk_store_thread rk_store_thread;

enum {
  RK_STORE_BATCH_REQUESTS_MAX = 256,
  RK_STORE_BATCH_BYTES_MAX = 8 * 1024 * 1024, /* A larger request is a batch of its own. */
};

typedef struct rk_store_thread_def {
  uv_loop_t *loop;
  rk_store *store; /* The thread's alone until rk_store_thread_destroy. The caller closes it. */
  /* On the loop, once for each request, in the order submitted. Both are freed after the call: to
   * keep one, copy the struct and zero the original. It may submit, but not destroy. */
  void (*answer)(void *context, rk_store_request *request, rk_store_result *result,
                 double waited_seconds);
  void *context;
} rk_store_thread_def;

/* It keeps the loop alive until it is destroyed. */
rk_store_thread *rk_store_thread_create(const rk_store_thread_def *def, rk_error *error);

/* Takes what the request owns, and zeroes it. */
void rk_store_thread_submit(rk_store_thread *thread, rk_store_request *taken_request);

/* Submitted and not yet answered. */
size_t rk_store_thread_pending(const rk_store_thread *thread);

/* Waits for the batch that is running, and drops the rest with no answer. The loop must run once
 * more to free it. To keep a deadline while requests are pending, exit without calling this. */
void rk_store_thread_destroy(rk_store_thread *thread);
