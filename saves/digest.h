/* SHA-256, for the keys under which records are stored. */
#pragma once

#include "base/buffer.h"

typedef struct rk_digest {
  uint8_t bytes[32];
} rk_digest;

/* Frees the buffer. */
rk_digest rk_digest_take(rk_buffer *input);
