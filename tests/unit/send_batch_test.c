#include "daemon/net/send_batch.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct peer {
  int ends[2];
  size_t reports, unsent;
  uint8_t first_unsent;
} peer;

static void note(void *owner, uint8_t *unsent, size_t size) {
  peer *each = owner;
  each->reports++;
  each->unsent = size;
  if (size) each->first_unsent = unsent[0];
}

/* Each message counts up from 0, in a cycle that no buffer's size is a multiple of. */
enum { CYCLE = 251 };

static void add(rk_send_batch *batch, peer *to, size_t size) {
  uint8_t *place = rk_send_batch_add(batch, to->ends[0], size, to);
  assert_non_null(place);
  for (size_t i = 0; i < size; i++) place[i] = (uint8_t)(i % CYCLE);
}

static void each_send_reports_what_the_kernel_did_not_take(void **state) {
  (void)state;
  enum { READY, SLOW, FULL, GONE, PEERS, SMALL = 60, LARGE = 40000 };
  rk_send_batch *batch = rk_send_batch_create();
  if (!batch) skip();
  static uint8_t bytes[LARGE];
  peer peers[PEERS] = {0};
  for (size_t i = 0; i < PEERS; i++) {
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, peers[i].ends), 0);
    setsockopt(peers[i].ends[0], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int));
    add(batch, &peers[i], i == SLOW ? LARGE : SMALL);
  }
  while (write(peers[FULL].ends[0], bytes, SMALL) > 0) continue;
  shutdown(peers[GONE].ends[1], SHUT_RDWR);
  assert_null(rk_send_batch_add(batch, -1, LARGE, NULL));
  rk_send_batch_submit(batch, note);

  assert_int_equal(peers[READY].unsent, 0);
  assert_int_equal(read(peers[READY].ends[1], bytes, LARGE), SMALL);
  assert_int_equal(bytes[SMALL - 1], SMALL - 1);
  ssize_t arrived = read(peers[SLOW].ends[1], bytes, LARGE);
  assert_in_range(arrived, 1, LARGE - 1);
  assert_int_equal(peers[SLOW].unsent, LARGE - arrived);
  assert_int_equal(peers[SLOW].first_unsent, arrived % CYCLE);
  assert_int_equal(peers[FULL].unsent, SMALL);
  assert_int_equal(peers[GONE].unsent, SMALL);

  rk_send_batch_submit(batch, note);
  for (size_t i = 0; i < PEERS; i++) {
    assert_int_equal(peers[i].reports, 1);
    close(peers[i].ends[0]);
    close(peers[i].ends[1]);
  }
  rk_send_batch_destroy(batch);
}

static void there_is_no_batch_where_the_system_refuses_a_ring(void **state) {
  (void)state;
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
  rk_send_batch *batch = rk_send_batch_create();
  setrlimit(RLIMIT_NOFILE, &files);
  assert_null(batch);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_send_reports_what_the_kernel_did_not_take),
      cmocka_unit_test(there_is_no_batch_where_the_system_refuses_a_ring),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
