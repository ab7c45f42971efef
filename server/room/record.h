/* A value as the store keeps it: a header with a format version and a checksum, then msgpack in
 * which a run of equal list items is written once. docs/stores.md gives the layout. */
#pragma once

#include "base/buffer.h"
#include "base/value.h"

enum {
  /* A value that stands alone. Format 1 is read the same way, but its hosts do not know some keys
   * that saves now have, and the store keeps later records from them by this number. */
  RK_RECORD_FORMAT = 2,
  RK_RECORD_FORMAT_HEAD = 3, /* The head of a room that is stored in parts. */
  RK_RECORD_FORMAT_MAX = 3,
  RK_RECORD_HEADER_BYTES = 8,
  RK_RECORD_DEPTH_MAX = 64,
  /* With every run written out, counting each text's bytes and 16 more for each key and value. */
  RK_RECORD_BYTES_MAX = 256 * 1024 * 1024,
};

#define RK_RECORD_REMEDY "Restore a backup, or erase this one record."

/* Appends the record to `out`. Equal values give equal bytes, but for the sign of zero and the type
 * of an empty container, which are kept. It refuses, leaving `out` as it was, whatever
 * rk_record_decode would: a value past a limit, a function, a number that is not finite. */
bool rk_record_encode(rk_value value, rk_buffer *out, rk_error *error);

/* Takes any bytes. The message says whether the record is damaged or of a newer format, and reads
 * on from its name: `room "yard/main" cannot be opened: ` + message. */
bool rk_record_decode(const uint8_t *bytes, size_t size, rk_value *value, rk_error *error);

/* The same two, for records that share one RK_RECORD_BYTES_MAX. Each adds to `expanded_bytes`. */
bool rk_record_encode_more(rk_value value, rk_buffer *out, uint64_t *expanded_bytes,
                           rk_error *error);
bool rk_record_decode_more(const uint8_t *bytes, size_t size, rk_value *value,
                           uint64_t *expanded_bytes, rk_error *error);

/* Of a record that decodes. */
uint8_t rk_record_format(const uint8_t *bytes);

/* Writes the header into the first RK_RECORD_HEADER_BYTES of a record whose body follows them. */
void rk_record_seal(uint8_t *bytes, size_t size, uint8_t format);
