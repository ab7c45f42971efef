/* Part of a frame: msgpack values that will lie side by side in its one array. */
#pragma once

#include "protocol/pack.h"

#include <string.h>

/* Zeroed, it is empty. */
typedef struct rk_steps {
  rk_buffer buffer;
  size_t count;
} rk_steps;

/* A run of some rk_steps, encoded once and copied to each viewer who may see it. */
typedef struct rk_span {
  size_t at, size, count;
} rk_span;

/* Counts one more value, and returns where to pack it. */
static inline rk_buffer *rk_steps_next(rk_steps *steps) {
  steps->count++;
  return &steps->buffer;
}

static inline void rk_steps_int(rk_steps *steps, int64_t number) {
  rk_pack_int(rk_steps_next(steps), number);
}

static inline void rk_steps_value(rk_steps *steps, int64_t code, rk_value operand) {
  rk_steps_int(steps, code);
  rk_pack_value(rk_steps_next(steps), operand);
}

/* A step whose operand is an array: pack its `count` items into the buffer that is returned. */
static inline rk_buffer *rk_steps_array(rk_steps *steps, int64_t code, size_t count) {
  rk_steps_int(steps, code);
  rk_pack_array(rk_steps_next(steps), count);
  return &steps->buffer;
}

static inline rk_span rk_steps_mark(const rk_steps *steps) {
  return (rk_span){.at = steps->buffer.size, .count = steps->count};
}

static inline rk_span rk_steps_since(const rk_steps *steps, rk_span mark) {
  return (rk_span){mark.at, steps->buffer.size - mark.at, steps->count - mark.count};
}

static inline void rk_steps_rewind(rk_steps *steps, rk_span mark) {
  steps->buffer.size = mark.at;
  steps->count = mark.count;
}

static inline void rk_steps_clear(rk_steps *steps) { rk_steps_rewind(steps, (rk_span){0}); }

static inline void rk_steps_copy(rk_steps *to, const rk_steps *from, rk_span span) {
  if (span.size == 0) return;
  rk_buffer *out = &to->buffer;
  /* A frame is many short copies into a buffer that is long since large enough. */
  if (span.size <= out->capacity - out->size)
    out->size += span.size;
  else
    rk_buffer_extend(out, span.size);
  memcpy(out->bytes + out->size - span.size, from->buffer.bytes + span.at, span.size);
  to->count += span.count;
}
