/* Files built into the program, so that it runs with the checkout gone: the built client, the JSON
 * Schema, and the daemon's own pages, and what `new` and `types` write. make/native.mk lists them.
 */
#pragma once

#include <stddef.h>

typedef struct {
  const char *path;  /* as in the checkout: "client/dist/index.js" */
  const char *bytes; /* followed by a NUL that `size` does not count */
  size_t size;
  const char *hash; /* 16 hex digits that change with the bytes */
} rk_embedded_file;

/* Ends with an entry whose path is NULL. */
extern const rk_embedded_file rk_embedded_files[];

/* The file at `path`, or NULL. */
const rk_embedded_file *rk_embedded_find(const char *path);
