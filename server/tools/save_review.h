/* What a deploy of a game would do to the saves in a store. */
#pragma once

#include "loader/loader.h"
#include "saves/store.h"

typedef struct rk_save_review {
  size_t rooms, players;
  size_t refused, warned; /* Records that would not open, and records that would with a warning. */
} rk_save_review;

/* Opens each of the game's records as a deployed room would, writing nothing. It prints its
 * findings on standard output, and its progress on standard error. It fails if the store does. */
bool rk_review_saves(const rk_loaded_game *loaded, rk_store *store, rk_save_review *review,
                     rk_error *error);
