#include "saves/location.h"

#include "base/error.h"
#include "base/memory.h"

#include <limits.h>
#include <regex.h>
#include <sqlite3.h>
#include <string.h>

bool rk_store_is_url(const char *location) {
  return location && (strncmp(location, "postgres://", strlen("postgres://")) == 0 ||
                      strncmp(location, "postgresql://", strlen("postgresql://")) == 0);
}

bool rk_store_is_for_database(const char *text) {
  static const char pattern[] =
      "^[[:space:]\"']*(host|hostaddr|port|dbname|user|service|sslmode|server)[[:space:]]*="
      "|(password|pwd)[[:space:]]*="
      "|(^|[^[:alnum:]/_.-])postgres(ql)?(\\+[[:alnum:]]+)?(:/|//.*@)"
      "|^[^/:@]+:[^/].*@"; /* USER:PASSWORD@HOST, with no scheme. */
  regex_t expression;
  RK_ASSERT(regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0);
  bool matches = regexec(&expression, text, 0, NULL, 0) == 0;
  regfree(&expression);
  return matches;
}

char *rk_store_real_path(const char *path) {
  sqlite3_vfs *files = sqlite3_vfs_find(NULL);
  char real[PATH_MAX];
  /* A path through a link gives an extended form of SQLITE_OK. */
  bool found = (files->xFullPathname(files, path, sizeof real, real) & 0xff) == SQLITE_OK;
  return rk_copy_text(found ? real : path);
}
