#include "base/arena.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* The sanitizer must see the bounds of each allocation. */
#ifdef __SANITIZE_ADDRESS__
enum { PACKING = false };
#else
enum { PACKING = true };
#endif

static bool is_inside(const rk_arena *arena, const void *memory) {
  return (uintptr_t)memory - (uintptr_t)arena->start < arena->bytes;
}

void *rk_arena_resize(rk_arena *arena, void *memory, size_t old_bytes, size_t bytes) {
  if (memory && !is_inside(arena, memory)) return rk_resize(memory, bytes);
  size_t aligned_bytes = (bytes + 7) / 8 * 8;
  bool fits = PACKING && aligned_bytes < arena->bytes - arena->used_bytes;
  void *moved = fits ? arena->start + arena->used_bytes : rk_resize(NULL, bytes);
  if (fits) arena->used_bytes += aligned_bytes;
  return memory ? memcpy(moved, memory, old_bytes) : moved;
}

void *rk_arena_alloc(rk_arena *arena, size_t bytes) {
  return memset(rk_arena_resize(arena, NULL, 0, bytes), 0, bytes);
}

void rk_arena_free(const rk_arena *arena, void *memory) {
  if (!is_inside(arena, memory)) free(memory);
}
