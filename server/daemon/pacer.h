/* Drives the keeper from the loop: its ticks when they are due, and its requests to the store.
 *
 * Waking the process costs more than the message that woke it, and an input waits for the next tick
 * whenever it is read. So a busy loop sleeps through to that tick, then reads every socket that has
 * something in one pass, and then ticks. */
#pragma once

#include "daemon/store_thread.h"
#include "keeper/keeper.h"

typedef struct rk_pacer rk_pacer;

typedef struct rk_pacer_def {
  uv_loop_t *loop;
  rk_keeper *keeper;
  rk_store *store;
  /* Asked on each turn of the loop: how long the sockets may now go unread. */
  uint64_t (*patience_us)(void *context);
  /* After each call of rk_keeper_advance. */
  void (*advanced)(void *context);
  void *context;
} rk_pacer_def;

/* The keeper's clock. */
static inline uint64_t rk_now_us(void) { return uv_hrtime() / 1000; }

rk_pacer *rk_pacer_create(const rk_pacer_def *def, rk_error *error);

/* For the daemon's own requests, of which the keeper hears nothing. `hear` is called once, later,
 * and borrows the result. One that hears RK_STORE_AWAY must not ask again from within the call. */
typedef void rk_pacer_listener(void *context, rk_store_result *result);
void rk_pacer_ask(rk_pacer *pacer, rk_store_request taken_request, rk_pacer_listener *hear,
                  void *context);

/* Between two such requests: `hear` gets an empty RK_STORE_DONE after that long. */
void rk_pacer_pause(rk_pacer *pacer, uint64_t ms, rk_pacer_listener *hear, void *context);

/* Tells each of those listeners that the store is away. */
void rk_pacer_abandon(rk_pacer *pacer);

/* Requests that the store has not answered. */
size_t rk_pacer_pending(const rk_pacer *pacer);

/* As rk_store_thread_destroy. */
void rk_pacer_destroy(rk_pacer *pacer);
