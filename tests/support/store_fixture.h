/* A cmocka fixture with an empty store for each test, in a SQLite file or on PostgreSQL. */
#pragma once

#include "tests/support/stores.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct fixture {
  test_postgres server; /* Zeroed for SQLite. */
  test_folder folder;
  char location[300];
  uint64_t now_ms;
  rk_store *store;
} fixture;

rk_store *open_another(fixture *f);
int start_sqlite(void **state);
int start_server(void **state);
int stop_fixture(void **state);
int set_up_store(void **state);
int tear_down_store(void **state);

/* PostgreSQL's clock cannot be moved, so its timestamps go back instead. */
void pass_time(fixture *f, unsigned ms);

/* Nobody is robbed within one lease of the server's start, so a taker asks for a short one. */
rk_store_request eagerly(rk_store_request request);

rk_store_request releasing(rk_store_request commit);
rk_store_request with_player(rk_store_request commit, const char *id, const char *record,
                             bool release);

/* Host 1's room "main", saved as "r1", which holds ann, saved as "a1". */
uint64_t open_main(fixture *f);

#define DONE(request) assert_int_equal(status_of(f->store, request), RK_STORE_DONE)
#define HELD(request) assert_int_equal(status_of(f->store, request), RK_STORE_HELD)
#define FENCED(request) assert_int_equal(status_of(f->store, request), RK_STORE_FENCED)

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up_store, tear_down_store)
