/* What an operator may pass as a store, and the mistakes that would put a password in a file's name
 * or a message. */
#pragma once

#include <stdbool.h>

/* Whether a location is a PostgreSQL URL. */
bool rk_store_is_url(const char *location);

/* Whether the text was meant for PostgreSQL: a URL, even a mistyped one, or libpq's `host=...`
 * form. It may hold a password, so no message may repeat it. */
bool rk_store_is_for_database(const char *text);

/* The file that SQLite opens for a path, which is where it keeps the log too. Each symbolic link is
 * followed, even one that leads to no file yet. The caller frees it. */
char *rk_store_real_path(const char *path);
