#include "base/memory.h"

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void *present(void *block) {
  if (block) return block;
  (void)fputs("roomkeep is out of memory\n", stderr);
  abort();
}

void *rk_alloc(size_t bytes) { return present(calloc(1, bytes ? bytes : 1)); }

void *rk_resize(void *block, size_t bytes) { return present(realloc(block, bytes ? bytes : 1)); }

char *rk_copy_text(const char *text) {
  size_t bytes = strlen(text) + 1;
  return memcpy(rk_resize(NULL, bytes), text, bytes);
}

void *rk_grow(void *items, size_t *capacity, size_t count, size_t item_bytes) {
  if (items && count <= *capacity) return items;
  RK_ASSERT(count <= SIZE_MAX / 2 / item_bytes);
  size_t doubled = *capacity ? *capacity * 2 : 4;
  *capacity = count > doubled ? count : doubled;
  return rk_resize(items, *capacity * item_bytes);
}
