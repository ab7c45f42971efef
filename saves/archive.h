/* A store as an operator's commands see it: records to read, copy, erase and prune. */
#pragma once

#include "saves/location.h"
#include "saves/store.h"

/* Visits records as they stood at one moment: the rooms and then the players, each by game and id.
 * A visit that fails ends the scan. */
bool rk_store_scan(rk_store *store, rk_store_filter filter, rk_store_visit visit, void *context,
                   rk_error *error);

/* Checks the database's own structure, where it has a way to. */
bool rk_store_check(rk_store *store, rk_error *error);

/* Removes one record, with its parts. It fails if there is none, or if a live room has it. */
bool rk_store_erase(rk_store *store, rk_store_filter record, rk_error *error);

/* The time by the clock that gives each record its `saved_ms`. */
bool rk_store_now(rk_store *store, uint64_t *now_ms, rk_error *error);

/* Each takes a lock, from a table that all of PostgreSQL's sessions share. */
enum { RK_STORE_PRUNE_MAX = 200 };

/* Removes, in one transaction, each record that has not been written since and that no room has.
 * A dry run removes nothing, and works on a store that is open for reading. */
bool rk_store_prune(rk_store *store, rk_store_stale *records, size_t count, bool dry_run,
                    rk_error *error);

typedef struct rk_store_copy_def {
  rk_store *from, *to;
  bool replace;           /* Without it, `to` must hold no record. */
  rk_store_visit inspect; /* May be NULL. Sees each record first, and can fail the copy. */
  void *context;
} rk_store_copy_def;

/* Makes `to` hold exactly the records and the guest key of `from`, or leaves it as it was. It fails
 * while a host has a room open in `to`. */
bool rk_store_copy(const rk_store_copy_def *def, rk_error *error);
