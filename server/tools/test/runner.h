/* Runs test files, and reports in TAP on standard output. */
#pragma once

#include "base/buffer.h"

typedef struct rk_test_run {
  const char *folder; /* The game's. */
  const char *only;   /* Unless NULL, only the tests whose names hold this text. */
  size_t passed, failed;
} rk_test_run;

/* `path` is what messages call the file. One that does not load counts as a failed test. */
void rk_test_run_file(rk_test_run *run, const char *path, const rk_buffer *source);
