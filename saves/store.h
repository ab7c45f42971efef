/* Where checkpoints live: a SQLite file that one process owns, SQLite in memory, or a PostgreSQL
 * database that many share. Every call blocks, and one thread at a time may use a store. */
#pragma once

#include "saves/request.h"

typedef struct rk_store rk_store;

enum { RK_STORE_KEY_BYTES = 32 };

typedef enum rk_store_access {
  /* Creates the store or migrates it. A SQLite file is locked against other writers, and so every
   * room and player in it is free at once, with no wait for the last process's leases. */
  RK_STORE_SERVE,
  RK_STORE_FILL, /* The same, for rk_store_copy. A new SQLite store stays one file. */
  RK_STORE_EDIT, /* The same, but the store must exist. */
  RK_STORE_READ, /* Changes nothing, and works beside a running host. It runs no requests. */
} rk_store_access;

typedef struct rk_store_def {
  const char *location; /* A file's path, a postgres:// URL, or NULL for memory. */
  rk_store_access access;
  /* The longest that a batch waits for a lock in PostgreSQL. Keep it under the lease. 0 is 2,000.
   */
  uint32_t stall_ms;
  uint64_t bytes_max; /* Past it the store still writes, but says it is cramped. 0 for none. */
  /* Stands in for the system's clock under SQLite. PostgreSQL always uses its own. */
  uint64_t (*now_ms)(void *context);
  void *context;
} rk_store_def;

/* NULL on failure, with a message that names the store and says what to do. */
rk_store *rk_store_open(const rk_store_def *def, rk_error *error);
void rk_store_close(rk_store *store);

/* Runs a batch, with one wait for the disk, and overwrites `results`, which the caller then frees.
 * What is DONE is durable. Each request is atomic, and they take effect in order. */
void rk_store_run(rk_store *store, const rk_store_request *requests, rk_store_result *results,
                  size_t count);

/* These three never block, and any thread may call them. */

/* The location, with no password in it. */
const char *rk_store_name(const rk_store *store);

/* Whether other hosts may be using it too. */
bool rk_store_shared(const rk_store *store);

/* RK_STORE_KEY_BYTES random bytes, made with the store, that sign guests' tokens on every host. */
const uint8_t *rk_store_guest_key(const rk_store *store);
