/* A room's parts are numbered records that are stored beside its own. They are read all together,
 * and travel as one string of bytes: for each in rising order, its number and its size as 32-bit
 * big-endian integers, and then its bytes. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Borrowed. */
typedef struct rk_store_parts {
  const uint8_t *bytes;
  size_t size;
} rk_store_parts;

typedef struct rk_store_part {
  uint32_t number;
  const uint8_t *bytes;
  size_t size;
} rk_store_part;

void rk_store_parts_add(rk_buffer *parts, rk_store_part part);

/* Takes the first part off `rest`. Returns false if `rest` does not start with a whole one. */
bool rk_store_parts_next(rk_store_parts *rest, rk_store_part *part);

static inline rk_store_parts rk_store_parts_in(rk_buffer parts) {
  return (rk_store_parts){parts.bytes, parts.size};
}
