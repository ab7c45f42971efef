#include "daemon/embedded.h"

#include <string.h>

const rk_embedded_file *rk_embedded_find(const char *path) {
  for (const rk_embedded_file *file = rk_embedded_files; file->path; file++)
    if (strcmp(file->path, path) == 0) return file;
  return NULL;
}
