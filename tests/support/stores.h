/* Short ways to ask a store one thing, and a PostgreSQL server to ask. Run from the project's root.
 */
#pragma once

#include "saves/archive.h"

#include <sys/types.h>

enum { TEST_LEASE_MS = 600000 };

/* Requests in the game "yard". Host n has the address "host-n:7420". */
rk_store_request claim_request(uint64_t host, const char *room);
rk_store_request admit_request(const char *room, uint64_t epoch, const char *player);
rk_store_request commit_request(const char *room, uint64_t epoch, uint64_t seq, const char *record);
rk_store_request renew_request(uint64_t epoch, uint32_t players);
void add_player(rk_store_request *commit, const char *id, const char *record, bool release);

/* Part 0 replaces those that there were. */
rk_store_request with_part(rk_store_request commit, uint32_t number, const char *part);

/* Each runs one request and frees it. */
rk_store_result ask_store(rk_store *store, rk_store_request request);
rk_store_status status_of(rk_store *store, rk_store_request request);

/* Asserts that the claim is DONE, and answers its epoch. */
uint64_t claim_room(rk_store *store, uint64_t host, const char *room);

/* Asserts that the request is DONE, with this record. */
void assert_reads(rk_store *store, rk_store_request request, const char *record);

/* Asserts the whole store, as in "room main=abc 0:part; player ann=xyz; ". */
void assert_stored(rk_store *store, const char *expected);

rk_store *open_store(const rk_store_def *def);
void assert_open_fails(const rk_store_def *def, const char *words);
void assert_says(const char *message, const char *words);

typedef struct test_folder {
  char path[200];
} test_folder;

test_folder make_test_folder(void);
void remove_test_folder(const test_folder *folder);

void run_sqlite_sql(const char *path, const char *sql);

typedef struct test_postgres {
  test_folder folder;
  char url[300];
  pid_t pid;
} test_postgres;

/* Starts a zeroed one in a new folder, and one that was stopped where it was. */
void start_postgres(test_postgres *server);
void stop_postgres(test_postgres *server, int signal);
void run_postgres_sql(const test_postgres *server, const char *sql);
