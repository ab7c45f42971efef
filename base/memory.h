/* Allocation that never answers NULL. Every input has a limit, so running out of memory is no
 * error to handle: the process exits, and restarts from its last checkpoint. Release with free. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define RK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
void *rk_alloc(size_t bytes) __attribute__((returns_nonnull));
void *rk_resize(void *block, size_t bytes) __attribute__((returns_nonnull));
char *rk_copy_text(const char *text) __attribute__((returns_nonnull));

/* Answers `items`, moved if need be so that it holds `count` of them. */
void *rk_grow(void *items, size_t *capacity, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));

/* Starts to load memory into the processor's cache. A room is cold at each tick, and loads that
 * start together cost little more than one. */
static inline void rk_prefetch_line(const void *address) {
  __builtin_prefetch(address);
  __asm__ volatile(""); /* GCC drops a loop, or a function, that does nothing but prefetch. */
}

static inline void rk_prefetch_bytes(const void *start, size_t bytes) {
  enum { LINE_BYTES = 64 };
  for (size_t at = 0; at < bytes; at += LINE_BYTES) rk_prefetch_line((const char *)start + at);
  if (bytes) rk_prefetch_line((const char *)start + bytes - 1);
}

/* A growing array. Zeroed, it is empty; release it with free(array.items). */
#define RK_ARRAY(type)                                                                             \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

#define RK_PUSH(array, ...)                                                                        \
  do {                                                                                             \
    if ((array).count == (array).capacity)                                                         \
      (array).items =                                                                              \
          rk_grow((array).items, &(array).capacity, (array).count + 1, sizeof *(array).items);     \
    (array).items[(array).count] = (__VA_ARGS__);                                                  \
    (array).count++;                                                                               \
  } while (0)

/* Takes the item at `at` out of an RK_ARRAY, and keeps the order. */
#define RK_REMOVE(array, at)                                                                       \
  memmove(&(array).items[at], &(array).items[(at) + 1],                                            \
          (--(array).count - (at)) * sizeof *(array).items)
