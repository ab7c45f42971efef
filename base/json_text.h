/* JSON's strings: the one place where text is escaped, for values, the log and the store. */
#pragma once

#include "base/buffer.h"

/* Appends a quoted string. A byte that is not UTF-8 becomes U+FFFD. */
void rk_json_write_text(rk_buffer *out, const char *bytes, size_t size);

/* Appends the first character of `bytes` as it stands inside such a string, and returns how many
 * bytes that was. No control character is left as it is, so none can reach a terminal. */
size_t rk_json_write_character(rk_buffer *out, const char *bytes, size_t size);
