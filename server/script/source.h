/* How a game's Lua files are read. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum rk_source_result {
  RK_SOURCE_READ,
  RK_SOURCE_MISSING,
  RK_SOURCE_FAILED
} rk_source_result;

/* Appends the file's bytes to `source`, or for RK_SOURCE_FAILED says why not. `path` is such as
 * "rules.lua" or "shop/prices.lua": its parts hold only A-Z a-z 0-9 _ -, so it cannot climb. */
typedef rk_source_result rk_source_reader(void *context, const char *path, rk_buffer *source,
                                          rk_error *error);
