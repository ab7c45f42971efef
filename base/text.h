/* Checks on text that comes from outside, and help for a name that was misspelt. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { RK_NAME_BYTES_MAX = 64 };

bool rk_is_utf8(const char *bytes, size_t size);

/* The longest length, `size` at most, that does not end inside a UTF-8 character. */
size_t rk_utf8_trim(const char *bytes, size_t size);

/* A game's name or a room's id: 1 to 64 of A-Z a-z 0-9 _ -. */
bool rk_is_slug(const char *bytes, size_t size);

/* Finds the known name nearest to `wanted`. Start it with only `wanted` set, then offer each. */
typedef struct rk_nearest {
  const char *wanted;
  const char *best; /* NULL while none is near enough to suggest. */
  size_t distance;
  char hint[160];
} rk_nearest;

void rk_nearest_offer(rk_nearest *nearest, const char *name);

/* ` Did you mean "best"?`, with its leading space, or the empty string. */
const char *rk_nearest_hint(rk_nearest *nearest);
