/* Where checkpoints live: a SQLite file that one process owns, SQLite in memory, or a PostgreSQL
 * database that many share. Every call blocks, and one thread at a time may use a store. */
#pragma once

#include "saves/store_types.h"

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
