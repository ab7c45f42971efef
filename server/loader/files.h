/* The files of a game's folder, as text however an editor saved them. */
#pragma once

#include "base/buffer.h"
#include "base/value.h"

typedef enum rk_file_result { RK_FILE_READ, RK_FILE_MISSING, RK_FILE_FAILED } rk_file_result;

/* Appends the text of `folder`/`name` as UTF-8. Unless it was read, `error` has the cause and the
 * fix, without the name. */
rk_file_result rk_file_read_text(const char *folder, const char *name, size_t bytes_max,
                                 rk_buffer *text, rk_error *error);

/* Appends UTF-8, UTF-16 or UTF-32 as UTF-8, without a byte order mark. Bytes in none of these pass
 * unchanged, for the parser to refuse at their place. */
bool rk_text_decode(const char *bytes, size_t size, rk_buffer *text, rk_error *error);

/* The names in `folder`/`name` that end with `suffix` and are not hidden, as a list in byte order.
 * A folder that is missing has none. */
bool rk_files_list(const char *folder, const char *name, const char *suffix, rk_value *names,
                   rk_error *error);

bool rk_file_exists(const char *folder, const char *name);

/* Writes `folder`/`name` whole, making the folders on the way. The error names the file. */
bool rk_file_write(const char *folder, const char *name, const void *bytes, size_t size,
                   rk_error *error);
