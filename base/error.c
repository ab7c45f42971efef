#include "base/error.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool rk_fail(rk_error *error, const char *format, ...) {
  char message[sizeof error->message];
  va_list args;
  va_start(args, format);
  if (vsnprintf(message, sizeof message, format, args) < 0) message[0] = '\0';
  va_end(args);
  size_t size = rk_utf8_trim(message, strlen(message));
  memcpy(error->message, message, size);
  error->message[size] = '\0';
  return false;
}

void rk_bug(const char *condition, const char *file, int line) {
  (void)fprintf(stderr, "roomkeep has a bug: %s does not hold at %s:%d\n", condition, file, line);
  abort();
}
