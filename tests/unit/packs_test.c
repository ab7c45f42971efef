/* Which packed copies make way, once there are as many as may be kept. */
#include "daemon/net/packs.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct shelf {
  uv_loop_t loop;
  rk_packs *packs;
} shelf;

static void keep_body(void *context, const rk_body *packed) {
  *(rk_body *)context = packed ? *packed : (rk_body){0};
}

/* Returns the copy of file `number`, which has no bytes if it is to be sent plain. `made` is set to
 * whether it had to be packed first. */
static rk_body borrow(shelf *at, int number, bool *made) {
  static const char zeros[RK_PACK_FILE_BYTES_MIN];
  char key[RK_PACK_KEY_BYTES];
  snprintf(key, sizeof key, "%d", number);
  rk_body body;
  rk_packs_get(at->packs, key, &(rk_body){.bytes = zeros, .size = sizeof zeros}, keep_body, &body);
  *made = uv_loop_alive(&at->loop);
  uv_run(&at->loop, UV_RUN_DEFAULT);
  return body;
}

static const char *fetch(shelf *at, int number) {
  bool made;
  rk_body body = borrow(at, number, &made);
  if (!body.bytes) return "plain";
  --*body.readers;
  return made ? "made" : "kept";
}

static void fill(shelf *at, unsigned kept_seconds) {
  assert_int_equal(uv_loop_init(&at->loop), 0);
  at->packs = rk_packs_create(&at->loop, kept_seconds);
  for (int number = 0; number < RK_PACKS_MAX; number++)
    assert_string_equal(fetch(at, number), "made");
}

static void clear(shelf *at) {
  rk_packs_destroy(at->packs);
  assert_int_equal(uv_loop_close(&at->loop), 0);
}

static void copies_in_recent_use_stay_and_a_new_file_goes_plain(void **state) {
  (void)state;
  shelf at;
  fill(&at, 86400);
  assert_string_equal(fetch(&at, RK_PACKS_MAX), "plain");
  assert_string_equal(fetch(&at, 0), "kept");
  clear(&at);
}

static void the_copy_unused_for_longest_makes_way(void **state) {
  (void)state;
  shelf at;
  fill(&at, 0);
  assert_string_equal(fetch(&at, 0), "kept");
  assert_string_equal(fetch(&at, RK_PACKS_MAX), "made");
  assert_string_equal(fetch(&at, 0), "kept");
  assert_string_equal(fetch(&at, 2), "kept");
  assert_string_equal(fetch(&at, 1), "made");
  clear(&at);
}

static void a_copy_that_is_being_sent_never_makes_way(void **state) {
  (void)state;
  shelf at;
  fill(&at, 0);
  bool made;
  rk_body sending = borrow(&at, 0, &made);
  for (int number = RK_PACKS_MAX; number < 2 * RK_PACKS_MAX; number++)
    assert_string_equal(fetch(&at, number), "made");
  assert_memory_equal(sending.bytes, "\x1f\x8b", 2);
  assert_string_equal(fetch(&at, 0), "kept");
  --*sending.readers;
  clear(&at);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(copies_in_recent_use_stay_and_a_new_file_goes_plain),
      cmocka_unit_test(the_copy_unused_for_longest_makes_way),
      cmocka_unit_test(a_copy_that_is_being_sent_never_makes_way),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
