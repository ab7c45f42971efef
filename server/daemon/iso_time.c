#include "daemon/iso_time.h"

#include <stdio.h>
#include <time.h>

rk_value rk_iso_time(uint64_t ms) {
  char seconds[40], text[48];
  struct tm utc;
  time_t time = (time_t)(ms / 1000);
  if (!gmtime_r(&time, &utc) || !strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", &utc))
    return rk_nil();
  (void)snprintf(text, sizeof text, "%s.%03uZ", seconds, (unsigned)(ms % 1000));
  return rk_text(text);
}
