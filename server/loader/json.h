/* JSON text to values, and back. cJSON parses; what it would pass in silence or read wrongly is
 * named first. Its printer changes numbers, so the printer here is our own. */
#pragma once

#include "base/buffer.h"
#include "base/json_text.h"
#include "base/memory.h"
#include "base/value.h"

enum { RK_JSON_DEPTH_MAX = 64, RK_JSON_FAULTS_MAX = 50 };

/* Reads one UTF-8 document, which needs no NUL after it. It refuses all that RFC 8259 does, and
 * also a duplicate key, \u0000, half a surrogate pair and a number too large for a double. The
 * error is the first fault, as `line:column: what, and the fix`. */
bool rk_json_read(const char *text, size_t size, rk_value *value, rk_error *error);

typedef enum rk_json_style { RK_JSON_COMPACT, RK_JSON_INDENTED } rk_json_style;

/* Appends the value, with no newline after it. A number reads back as the very
 * same double, and an entity is "e12". NaN, infinities and functions are null. */
void rk_json_write(rk_buffer *out, rk_value value, rk_json_style style);

/* For those who report every problem of a document, each at its place. */
typedef struct rk_json_fault {
  size_t offset;
  char *message;
} rk_json_fault;

typedef RK_ARRAY(rk_json_fault) rk_json_faults;

void rk_json_faults_free(rk_json_faults *faults);

/* Reads past the faults that leave the meaning plain, such as a comment, and returns whether it
 * has a value. The document is sound only where it also added no fault. */
bool rk_json_recover(const char *text, size_t size, rk_value *value, rk_json_faults *faults);

/* The offset of the value at `path`, a list of keys and indices, or with `at_key` of its key. For a
 * path that goes deeper than the document, it is that of the last value on the way. */
size_t rk_json_locate(const char *text, size_t size, rk_value path, bool at_key);

/* Both count from 1, and a column is a character. */
typedef struct rk_text_place {
  size_t line, column;
} rk_text_place;

rk_text_place rk_text_place_at(const char *text, size_t offset);
