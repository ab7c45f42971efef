/* One block from which a room's first allocations come, so that a small room lies in a few pages
 * side by side. What does not fit comes from malloc. Space in the block is never used twice. */
#pragma once

#include <stddef.h>

/* Zeroed, it has no block, and everything comes from malloc. */
typedef struct rk_arena {
  char *start;
  size_t used_bytes, bytes;
} rk_arena;

/* As rk_resize, for memory from this arena or NULL. It never shrinks, and is aligned to 8 bytes. */
void *rk_arena_resize(rk_arena *arena, void *memory, size_t old_bytes, size_t bytes)
    __attribute__((returns_nonnull));

/* Zeroed. */
void *rk_arena_alloc(rk_arena *arena, size_t bytes) __attribute__((returns_nonnull));

void rk_arena_free(const rk_arena *arena, void *memory);
