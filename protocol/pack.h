/* Values to and from msgpack, for the wire and for records.
 *
 * msgpack-c believes whatever length a header claims, and passes NaN, bad UTF-8 and trailing
 * bytes. So bytes from outside go through rk_unpack and rk_unpack_value, never straight to it. */
#pragma once

#include "base/buffer.h"
#include "base/value.h"

#include <msgpack.h>

enum {
  RK_PACK_ENTITY_EXT = 1, /* The extension that holds an entity's id: 1, 2, 4 or 8 bytes. */
  RK_PACK_DEPTH_MAX = 128 /* The most that a caller of rk_unpack may allow. */
};

/* Each appends the shortest encoding that reads back as the same bits. */
void rk_pack_value(rk_buffer *out, rk_value value);
void rk_pack_number(rk_buffer *out, double number);
void rk_pack_wide_int(rk_buffer *out, int64_t number);
void rk_pack_text(rk_buffer *out, const char *text);
void rk_pack_ext(rk_buffer *out, int8_t type, const void *bytes, size_t size);

/* Nearly all of a frame is one-byte integers, so they cost no call. */
static inline void rk_pack_int(rk_buffer *out, int64_t number) {
  if (number >= -32 && number <= INT8_MAX && out->size < out->capacity)
    out->bytes[out->size++] = (uint8_t)number;
  else
    rk_pack_wide_int(out, number);
}

/* Headers: `count` values, or keys and values in turn, must follow. */
void rk_pack_array(rk_buffer *out, size_t count);
void rk_pack_map(rk_buffer *out, size_t count);

/* Memory that is reused from one rk_unpack to the next. Zeroed, it is ready. */
typedef struct rk_unpacker {
  msgpack_zone *zone;
} rk_unpacker;

void rk_unpacker_free(rk_unpacker *unpacker);

/* Reads bytes that hold exactly one object, with at most `depth_max` arrays and maps inside each
 * other. It allocates nothing until every length has proved true. The object points into `bytes`
 * and the unpacker, and is valid until the next call. */
bool rk_unpack(rk_unpacker *unpacker, const uint8_t *bytes, size_t size, size_t depth_max,
               msgpack_object *object, rk_error *error);

/* Any width of integer or float. Returns false for another type, NaN and infinities. */
bool rk_unpack_number(const msgpack_object *object, double *number);

/* Gives the caller a value. It refuses what no value holds: NaN, infinities, text that is not
 * UTF-8, binary, unknown extensions, and keys that are repeated or are not text. */
bool rk_unpack_value(const msgpack_object *object, rk_value *value, rk_error *error);
