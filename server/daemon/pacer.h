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

/* Requests that the store has not answered. */
size_t rk_pacer_pending(const rk_pacer *pacer);

/* As rk_store_thread_destroy. */
void rk_pacer_destroy(rk_pacer *pacer);
