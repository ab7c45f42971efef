/* What a file holds, by the ending of its name. */
#pragma once

#include <stdbool.h>

typedef struct rk_media {
  const char *type;
  bool dense; /* Its format is compressed already, so gzip would gain nothing. */
} rk_media;

/* Returns application/octet-stream for an ending that it does not know. */
rk_media rk_media_of(const char *path);
