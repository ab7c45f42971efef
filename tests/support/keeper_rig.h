/* Keepers of the bazaar on one store in memory, with a clock that the test moves. */
#pragma once

#include "tests/support/bazaar.h"

enum { RIG_HOSTS = 2, RIG_PAGES_MAX = 64, RIG_GAMES_MAX = 4 };

typedef struct rig rig;

/* One connection, as its player sees it. */
typedef struct page {
  rig *rig;
  rk_link *link; /* NULL once it is closed or relayed. */
  rk_close closed;
  char relayed[16];
  uint64_t commands, replies;
  rk_value reply; /* The latest, or the message of a failure. */
} page;

typedef enum rig_store {
  RIG_STORE_WELL,
  RIG_STORE_SLOW, /* Requests wait until it is well. */
  RIG_STORE_AWAY,
  RIG_STORE_FULL, /* Only commits fail. */
  RIG_STORE_MUTE, /* Commits and admissions land, and their answers are lost. */
} rig_store;

struct rig {
  uint64_t now_us, hosts_started;
  rk_store *store;
  rig_store state;
  bool cramped;
  /* While `rejected_room` is set, the store rejects its requests of this kind. */
  const char *rejected_room;
  rk_store_op rejected_op;
  size_t commits; /* Sent to the store. */
  rk_host_def def;
  rk_keeper *hosts[RIG_HOSTS]; /* Host n has the address "host-n". */
  bool frozen[RIG_HOSTS];
  bazaar *games[RIG_GAMES_MAX]; /* The first is served. */
  page pages[RIG_PAGES_MAX];
  size_t page_count, game_count, retired;
  rk_buffer log;
  rk_value topics, listings; /* Lists of every event's topic, and of `listed` answers. */
};

/* Each takes cmocka's state, and RIG_TEST destroys the rig that a test made in it. `patch` and
 * `rules` are bazaar_load's. */
rig *rig_create(void **state, const char *patch, const char *rules);
int rig_destroy(void **state);
#define RIG_TEST(test) cmocka_unit_test_teardown(test, rig_destroy)

const rk_edition *rig_load(rig *test, const char *patch, const char *rules);

/* Kills the host, and starts it again with the rig's `def`. */
void rig_restart(rig *test, size_t host);

/* Answers every request, with no time passing. */
void rig_pump(rig *test);
void rig_wait(rig *test, double seconds);

/* Only asks. Fill in the room, the player and anything unusual. */
page *rig_knock(rig *test, size_t host, rk_join join);

/* Asks, and waits until she is seated or turned away. Her session is 1. */
page *rig_join(rig *test, size_t host, const char *room, const char *player);

void page_drop(page *player);
void page_say(page *player, rk_message message);

/* Sends a command, with `x` as its payload where that is not 0. page_ask waits for the reply. */
void page_send(page *player, const char *command, double x);
rk_value page_ask(page *player, const char *command, double x);

/* A field of the `look` command's reply. */
double page_look(page *player, const char *field);

/* Picks a full stack of three, and steps away to x = 5. */
void page_pick(page *player);

size_t rig_count_events(const rig *test, const char *topic);
bazaar_count rig_audit(rig *test);
