/* One suite, run on a SQLite file and on PostgreSQL. */
#include "tests/support/store_fixture.h"

#include <stdio.h>
#include <string.h>

static size_t count_wanted(fixture *f, uint64_t epoch) {
  rk_store_result result = ask_store(f->store, renew_request(epoch, 1));
  assert_int_equal(result.status, RK_STORE_DONE);
  size_t count = result.wanted.count;
  for (size_t i = 0; i < count; i++) {
    assert_int_equal(result.wanted.items[i].epoch, epoch);
    assert_string_equal(result.wanted.items[i].player, "ann");
  }
  rk_store_result_free(&result);
  return count;
}

static void a_released_room_goes_to_the_next_host_with_its_record(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  DONE(releasing(commit_request("main", epoch, 2, "r2")));
  pass_time(f, 90000);
  rk_store_result result = ask_store(f->store, claim_request(2, "main"));
  assert_true(result.epoch > epoch);
  assert_string_equal(rk_buffer_text(&result.record), "r2");
  assert_in_range(result.away_ms, 90000, 90000 + TEST_LEASE_MS);
  assert_reads(f->store, admit_request("main", result.epoch, "ann"), "a1");
  rk_store_result_free(&result);
}

static void a_live_room_is_held_and_says_where(void **state) {
  fixture *f = *state;
  uint64_t epoch = claim_room(f->store, UINT64_MAX - 8, "main");
  rk_store_result result = ask_store(f->store, eagerly(claim_request(2, "main")));
  assert_int_equal(result.status, RK_STORE_HELD);
  assert_int_equal(result.holder.host.id, UINT64_MAX - 8);
  assert_string_equal(result.holder.host.address, "host-4294967287:7420");
  DONE(commit_request("main", epoch, 1, "r1"));
}

static void taking_an_expired_room_fences_its_host_and_frees_its_players(void **state) {
  fixture *f = *state;
  uint64_t old = open_main(f);
  pass_time(f, TEST_LEASE_MS);
  assert_reads(f->store, eagerly(claim_request(2, "main")), "r1");
  FENCED(with_player(commit_request("main", old, 2, "late"), "ann", "late", false));
  FENCED(admit_request("main", old, "bob"));
  rk_store_result result = ask_store(f->store, renew_request(old, 1));
  assert_int_equal(result.fenced.count, 1);
  assert_int_equal(result.fenced.items[0], old);
  rk_store_result_free(&result);
  assert_reads(f->store, admit_request("side", claim_room(f->store, 3, "side"), "ann"), "a1");
  assert_stored(f->store, "room main=r1; player ann=a1; ");
}

static void an_expired_lease_that_nobody_took_still_stands(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  pass_time(f, TEST_LEASE_MS);
  DONE(commit_request("main", epoch, 2, "r2"));
  HELD(eagerly(claim_request(2, "main")));
  pass_time(f, TEST_LEASE_MS);
  DONE(renew_request(epoch, 1));
  HELD(eagerly(claim_request(2, "main")));
}

static void a_host_that_repeats_a_claim_gets_a_new_epoch(void **state) {
  fixture *f = *state;
  uint64_t first = claim_room(f->store, 1, "main"), second = claim_room(f->store, 1, "main");
  FENCED(commit_request("main", first, 1, "first"));
  DONE(commit_request("main", second, 1, "second"));
}

static void a_player_moves_only_once_her_room_has_committed_her(void **state) {
  fixture *f = *state;
  uint64_t home = open_main(f), side = claim_room(f->store, 2, "side");
  assert_int_equal(count_wanted(f, home), 0);
  rk_store_result result = ask_store(f->store, admit_request("side", side, "ann"));
  assert_int_equal(result.status, RK_STORE_HELD);
  assert_string_equal(result.holder.id, "main");
  assert_int_equal(result.holder.host.id, 1);
  assert_int_equal(count_wanted(f, side), 0);
  assert_int_equal(count_wanted(f, home), 1);
  DONE(with_player(commit_request("main", home, 2, "r2"), "ann", "a2", true));
  assert_int_equal(count_wanted(f, home), 0);
  assert_reads(f->store, admit_request("side", side, "ann"), "a2");
  assert_reads(f->store, admit_request("side", side, "ann"), "a2");
}

static void a_wish_for_a_player_lapses_and_ends_when_she_comes_back(void **state) {
  fixture *f = *state;
  uint64_t home = open_main(f), side = claim_room(f->store, 2, "side");
  HELD(admit_request("side", side, "ann"));
  DONE(admit_request("main", home, "ann"));
  assert_int_equal(count_wanted(f, home), 0);
  HELD(admit_request("side", side, "ann"));
  pass_time(f, TEST_LEASE_MS);
  assert_int_equal(count_wanted(f, home), 0);
}

static void taking_a_player_from_an_expired_room_fences_that_room(void **state) {
  fixture *f = *state;
  uint64_t home = open_main(f);
  pass_time(f, TEST_LEASE_MS);
  uint64_t side = claim_room(f->store, 2, "side");
  assert_reads(f->store, eagerly(admit_request("side", side, "ann")), "a1");
  FENCED(commit_request("main", home, 2, "without her"));
  assert_reads(f->store, claim_request(3, "main"), "r1");
}

static void one_player_who_is_not_held_rejects_the_whole_checkpoint(void **state) {
  fixture *f = *state;
  rk_store_request commit = commit_request("main", open_main(f), 2, "r2");
  add_player(&commit, "ann", "a2", true);
  add_player(&commit, "bob", "b1", false);
  FENCED(commit);
  assert_stored(f->store, "room main=r1; player ann=a1; ");
  HELD(admit_request("side", claim_room(f->store, 2, "side"), "ann"));
}

static void a_room_cannot_release_another_rooms_player(void **state) {
  fixture *f = *state;
  open_main(f);
  uint64_t side = claim_room(f->store, 2, "side");
  DONE(with_player(commit_request("side", side, 1, NULL), "ann", NULL, true));
  HELD(admit_request("side", side, "ann"));
}

static void a_repeated_commit_changes_nothing_after_releasing_a_player(void **state) {
  fixture *f = *state;
  uint64_t home = open_main(f), side = claim_room(f->store, 2, "side");
  DONE(with_player(commit_request("main", home, 2, "r2"), "ann", "a2", true));
  DONE(admit_request("side", side, "ann"));
  DONE(with_player(commit_request("side", side, 1, NULL), "ann", "a3", false));
  DONE(with_player(commit_request("main", home, 2, "r2"), "ann", "a2", true));
  DONE(with_player(commit_request("main", home, 1, "r1"), "ann", "a1", false));
  assert_stored(f->store, "room main=r2; player ann=a3; ");
  HELD(admit_request("main", home, "ann"));
}

static void a_repeated_commit_changes_nothing_after_releasing_the_room(void **state) {
  fixture *f = *state;
  uint64_t old = open_main(f);
  DONE(releasing(commit_request("main", old, 2, "r2")));
  DONE(releasing(commit_request("main", old, 2, "r2")));
  FENCED(commit_request("main", old, 3, "after its release"));
  uint64_t next = claim_room(f->store, 2, "main");
  DONE(releasing(commit_request("main", old, 2, "r2")));
  DONE(commit_request("main", next, 1, "r3"));
  FENCED(releasing(commit_request("main", old, 2, "r2")));
  assert_stored(f->store, "room main=r3; player ann=a1; ");
}

static void what_was_never_saved_leaves_nothing_behind(void **state) {
  fixture *f = *state;
  uint64_t epoch = claim_room(f->store, 1, "main");
  DONE(admit_request("main", epoch, "ann"));
  DONE(releasing(commit_request("main", epoch, 1, NULL)));
  DONE(releasing(commit_request("main", epoch, 1, NULL)));
  assert_stored(f->store, "");
  assert_true(claim_room(f->store, 2, "main") > epoch);
  FENCED(commit_request("main", epoch, 2, "from a forgotten epoch"));
}

static void a_lease_that_expired_long_ago_is_forgotten_and_stays_fenced(void **state) {
  fixture *f = *state;
  uint64_t old = open_main(f);
  HELD(admit_request("side", claim_room(f->store, 2, "side"), "ann"));
  pass_time(f, TEST_LEASE_MS + 11 * 60 * 1000);
  if (f->server.pid) { /* A host sweeps with its first batch, and then once a minute. */
    rk_store_close(f->store);
    f->store = open_another(f);
  }
  uint64_t fresh = claim_room(f->store, 2, "fresh");
  FENCED(commit_request("main", old, 2, "r2"));
  assert_reads(f->store, admit_request("fresh", fresh, "ann"), "a1");
  assert_reads(f->store, claim_request(2, "main"), "r1");
}

static void an_empty_record_keeps_the_old_one_unless_cleared(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  DONE(with_player(commit_request("main", epoch, 2, NULL), "ann", NULL, true));
  assert_stored(f->store, "room main=r1; player ann=a1; ");
  rk_store_request commit = commit_request("main", epoch, 3, NULL);
  commit.clear = true;
  DONE(commit);
  assert_stored(f->store, "player ann=a1; ");
}

static void games_share_no_room_and_no_player(void **state) {
  fixture *f = *state;
  open_main(f);
  rk_store_request claim = claim_request(2, "main");
  RK_STORE_SET(claim.game, "arena");
  rk_store_result result = ask_store(f->store, claim);
  assert_int_equal(result.record.size, 0);
  rk_store_request admit = admit_request("main", result.epoch, "ann");
  RK_STORE_SET(admit.game, "arena");
  assert_reads(f->store, admit, "");
  FENCED(commit_request("main", result.epoch, 1, "the other game's epoch"));
}

static void assert_listed(fixture *f, uint32_t players_below, const char *expected) {
  rk_store_result result = ask_store(
      f->store,
      (rk_store_request){.op = RK_STORE_LIST, .game = "yard", .players_below = players_below});
  rk_buffer found = {0};
  for (size_t i = 0; i < result.rooms.count; i++)
    rk_buffer_printf(&found, "%s/%u@%s ", result.rooms.items[i].id, result.rooms.items[i].players,
                     result.rooms.items[i].host.address);
  assert_string_equal(rk_buffer_text(&found), expected);
  rk_buffer_free(&found);
  rk_store_result_free(&result);
}

static void a_listing_has_every_hosts_live_public_rooms_fullest_first(void **state) {
  fixture *f = *state;
  claim_room(f->store, 1, "expired");
  pass_time(f, TEST_LEASE_MS);
  DONE(renew_request(claim_room(f->store, 1, "b"), 2));
  DONE(renew_request(claim_room(f->store, 2, "c"), 4));
  DONE(renew_request(claim_room(f->store, 2, "a"), 2));
  DONE(releasing(commit_request("closed", claim_room(f->store, 1, "closed"), 1, "r1")));
  rk_store_request private = renew_request(claim_room(f->store, 1, "private"), 1);
  private.leases.items[0].listed = false;
  DONE(private);
  assert_listed(f, 0, "c/4@host-2:7420 a/2@host-2:7420 b/2@host-1:7420 ");
  assert_listed(f, 4, "a/2@host-2:7420 b/2@host-1:7420 ");
}

static void a_batch_runs_in_order_and_one_refusal_spares_the_rest(void **state) {
  fixture *f = *state;
  uint64_t home = open_main(f), side = claim_room(f->store, 1, "side");
  rk_store_request batch[] = {
      commit_request("main", side + 1, 9, "fenced"),
      with_player(releasing(commit_request("main", home, 2, "r2")), "ann", "a2", false),
      admit_request("side", side, "ann"),
      claim_request(2, "main"),
  };
  rk_store_result results[RK_COUNT(batch)];
  for (size_t i = 0; i < RK_COUNT(batch); i++) batch[i].tag = 100 + i;
  rk_store_run(f->store, batch, results, RK_COUNT(batch));
  assert_string_equal(rk_buffer_text(&results[2].record), "a2");
  assert_string_equal(rk_buffer_text(&results[3].record), "r2");
  for (size_t i = 0; i < RK_COUNT(batch); i++) {
    assert_int_equal(results[i].status, i == 0 ? RK_STORE_FENCED : RK_STORE_DONE);
    assert_int_equal(results[i].tag, 100 + i);
    rk_store_request_free(&batch[i]);
    rk_store_result_free(&results[i]);
  }
}

static void any_id_and_any_bytes_come_back_as_they_went(void **state) {
  fixture *f = *state;
  const char *id = "O'Neil \"\\u0000\" $1 ;--\n\t雪🍋";
  uint64_t epoch = claim_room(f->store, 1, "main");
  DONE(admit_request("main", epoch, id));
  rk_store_request commit = with_player(commit_request("main", epoch, 1, NULL), id, "hers", true);
  for (size_t i = 0; i < 3000000; i++) *rk_buffer_extend(&commit.record, 1) = (uint8_t)(i * i / 7);
  DONE(rk_store_request_copy(&commit));
  rk_store_result result = ask_store(f->store, claim_request(1, "main"));
  assert_int_equal(result.record.size, commit.record.size);
  assert_memory_equal(result.record.bytes, commit.record.bytes, commit.record.size);
  assert_reads(f->store, admit_request("main", result.epoch, id), "hers");
  rk_store_result_free(&result);
  rk_store_request_free(&commit);
}

static void the_guest_key_and_the_records_outlive_the_process(void **state) {
  fixture *f = *state;
  uint8_t key[RK_STORE_KEY_BYTES];
  memcpy(key, rk_store_guest_key(f->store), sizeof key);
  uint64_t epoch = open_main(f);
  rk_store_close(f->store);
  f->store = open_another(f);
  assert_memory_equal(rk_store_guest_key(f->store), key, sizeof key);
  assert_stored(f->store, "room main=r1; player ann=a1; ");
  assert_true(claim_room(f->store, 1, "side") > epoch);
}

static void a_store_over_its_limit_is_cramped_and_still_writes(void **state) {
  fixture *f = *state;
  rk_store_close(f->store);
  f->store = open_store(&(rk_store_def){.location = f->location, .bytes_max = 100});
  rk_store_result result = ask_store(f->store, renew_request(open_main(f), 1));
  assert_true(result.cramped && result.bytes > 100);
}

static void a_copy_goes_there_and_back_and_replaces_only_when_told(void **state) {
  fixture *f = *state;
  rk_error error;
  uint64_t epoch = open_main(f);
  rk_store *backup = open_store(&(rk_store_def){.access = RK_STORE_FILL});
  assert_memory_not_equal(rk_store_guest_key(backup), rk_store_guest_key(f->store), 32);
  assert_true(rk_store_copy(&(rk_store_copy_def){.from = f->store, .to = backup}, &error));
  assert_memory_equal(rk_store_guest_key(backup), rk_store_guest_key(f->store), 32);
  DONE(admit_request("main", epoch, "bob"));
  DONE(with_player(releasing(commit_request("main", epoch, 2, "r2")), "bob", "b1", false));
  rk_store_copy_def back = {.from = backup, .to = f->store};
  assert_false(rk_store_copy(&back, &error));
  assert_says(error.message, "already holds saves");
  assert_stored(f->store, "room main=r2; player ann=a1; player bob=b1; ");
  back.replace = true;
  assert_true(rk_store_copy(&back, &error));
  assert_stored(f->store, "room main=r1; player ann=a1; ");
  rk_store_close(backup);
}

static void erasing_removes_one_record_and_names_a_missing_one(void **state) {
  fixture *f = *state;
  rk_error error;
  DONE(releasing(commit_request("main", open_main(f), 2, NULL)));
  rk_store_filter ann = {.game = "yard", .id = "ann", .kind = RK_STORE_PLAYER};
  assert_true(rk_store_erase(f->store, ann, &error));
  assert_stored(f->store, "room main=r1; ");
  assert_false(rk_store_erase(f->store, ann, &error));
  assert_says(error.message, "no player \"ann\"");
}

static void a_rejected_commit_writes_nothing_and_the_rest_of_its_batch_lands(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main(f);
  if (f->server.pid)
    run_postgres_sql(&f->server, "ALTER TABLE roomkeep.players"
                                 " ADD CONSTRAINT too_rich CHECK (record <> 'rich')");
  else
    run_sqlite_sql(f->location, "CREATE TRIGGER t BEFORE UPDATE ON players WHEN NEW.record ="
                                " CAST('rich' AS BLOB) BEGIN SELECT RAISE(FAIL, 'too_rich'); END");
  enum { COUNT = 5 };
  for (size_t bad = 0; bad < COUNT; bad++) {
    rk_store_request batch[COUNT];
    rk_store_result results[COUNT];
    char record[] = {(char)('0' + bad), 0};
    for (size_t i = 0; i < COUNT; i++) {
      char room[] = {(char)('a' + i), 0};
      batch[i] = i == bad ? with_player(commit_request("main", epoch, 2, "r2"), "ann", "rich", true)
                          : commit_request(room, claim_room(f->store, 1, room), 1, record);
    }
    rk_store_run(f->store, batch, results, COUNT);
    assert_says(results[bad].problem, "too_rich");
    for (size_t i = 0; i < COUNT; i++) {
      assert_int_equal(results[i].status, i == bad ? RK_STORE_REJECTED : RK_STORE_DONE);
      rk_store_request_free(&batch[i]);
      rk_store_result_free(&results[i]);
    }
  }
  assert_stored(f->store, "room a=4; room b=4; room c=4; room d=4; room e=3; room main=r1; "
                          "player ann=a1; ");
  DONE(releasing(commit_request("main", epoch, 3, NULL)));
  assert_reads(f->store, admit_request("side", claim_room(f->store, 2, "side"), "ann"), "a1");
}

static uint64_t size_of(fixture *f) {
  rk_store *fresh = f->server.pid ? open_another(f) : f->store;
  rk_store_result result = ask_store(fresh, renew_request(0, 0));
  uint64_t bytes = result.bytes;
  rk_store_result_free(&result);
  if (fresh != f->store) rk_store_close(fresh);
  return bytes;
}

static void space_that_a_restore_or_an_erase_frees_does_not_count(void **state) {
  fixture *f = *state;
  enum { BYTES = 1000000 };
  rk_store *backup = open_store(&(rk_store_def){0});
  rk_store_request commit = commit_request("main", claim_room(backup, 1, "main"), 1, NULL);
  uint8_t *noise = rk_buffer_extend(&commit.record, BYTES); /* Which nothing compresses. */
  for (unsigned i = 0, seed = 1; i < BYTES; i++) noise[i] = (uint8_t)rand_r(&seed);
  assert_int_equal(status_of(backup, commit), RK_STORE_DONE);
  rk_error error;
  for (int i = 0; i < 3; i++) {
    assert_true(rk_store_copy(&(rk_store_copy_def){backup, f->store, true}, &error));
    assert_in_range(size_of(f), BYTES, BYTES * 1.2);
  }
  assert_true(rk_store_erase(f->store, (rk_store_filter){"yard", "main"}, &error));
  assert_in_range(size_of(f), 0, BYTES / 5); /* An empty table or index takes a page. */
  rk_store_close(backup);
}

static bool note_time(void *saved_ms, const rk_store_entry *entry, rk_error *error) {
  (void)error;
  ((uint64_t *)saved_ms)[entry->kind] = entry->saved_ms;
  return true;
}

static void pruning_spares_a_record_that_was_written_since_the_scan(void **state) {
  fixture *f = *state;
  rk_error error;
  uint64_t saved_ms[2];
  DONE(releasing(commit_request("main", open_main(f), 2, NULL)));
  pass_time(f, 1000);
  assert_true(rk_store_scan(f->store, (rk_store_filter){0}, note_time, saved_ms, &error));
  DONE(releasing(commit_request("main", claim_room(f->store, 1, "main"), 1, "r2")));
  rk_store_stale stale[] = {{RK_STORE_ROOM, "yard", "main", saved_ms[RK_STORE_ROOM]},
                            {RK_STORE_PLAYER, "yard", "ann", saved_ms[RK_STORE_PLAYER]}};
  assert_true(rk_store_prune(f->store, stale, 2, false, &error));
  assert_true(!stale[0].taken && stale[1].taken);
  assert_stored(f->store, "room main=r2; ");
}

#define IN_PARTS "room main=h3 0:p0 1:p1; player ann=a1; "

static uint64_t open_main_in_parts(fixture *f) {
  uint64_t epoch = open_main(f);
  DONE(with_part(commit_request("main", epoch, 2, "h2"), 0, "p0"));
  DONE(with_part(commit_request("main", epoch, 3, "h3"), 1, "p1"));
  return epoch;
}

static void parts_are_written_once_and_only_with_their_checkpoint(void **state) {
  fixture *f = *state;
  uint64_t epoch = open_main_in_parts(f);
  DONE(with_part(commit_request("main", epoch, 3, "h3"), 1, "p1"));
  FENCED(with_player(with_part(commit_request("main", epoch, 4, "x"), 0, "x"), "bob", "b1", false));
  assert_reads(f->store, claim_request(1, "main"), "h3 0:p0 1:p1");
  FENCED(with_part(commit_request("main", epoch, 4, "x"), 2, "x"));
  assert_stored(f->store, IN_PARTS);
  epoch = claim_room(f->store, 1, "main");
  DONE(with_part(commit_request("main", epoch, 1, "h4"), 0, "q0"));
  assert_stored(f->store, "room main=h4 0:q0; player ann=a1; ");
  DONE(with_part(commit_request("main", epoch, 2, "whole"), 0, NULL));
  assert_stored(f->store, "room main=whole; player ann=a1; ");
}

static void parts_go_with_their_room_in_a_copy_an_erase_and_a_prune(void **state) {
  fixture *f = *state;
  rk_error error;
  DONE(releasing(commit_request("main", open_main_in_parts(f), 4, NULL)));
  rk_store *backup = open_store(&(rk_store_def){0});
  rk_store_copy_def restore = {backup, f->store, .replace = true};
  assert_true(rk_store_copy(&(rk_store_copy_def){f->store, backup}, &error));
  assert_stored(backup, IN_PARTS);
  assert_true(rk_store_copy(&restore, &error));
  assert_stored(f->store, IN_PARTS);

  uint64_t saved_ms[2];
  assert_true(rk_store_scan(f->store, (rk_store_filter){0}, note_time, saved_ms, &error));
  rk_store_stale room = {RK_STORE_ROOM, "yard", "main", saved_ms[RK_STORE_ROOM]};
  assert_true(rk_store_prune(f->store, &room, 1, false, &error));
  assert_stored(f->store, "player ann=a1; ");
  assert_true(rk_store_copy(&restore, &error));
  assert_true(rk_store_erase(f->store, (rk_store_filter){"yard", "main", RK_STORE_ROOM}, &error));
  assert_stored(f->store, "player ann=a1; ");
  rk_store_close(backup);
}

static void parts_that_lost_their_room_are_shown_and_can_be_erased(void **state) {
  fixture *f = *state;
  rk_error error;
  rk_store_request commit = commit_request("main", open_main_in_parts(f), 4, NULL);
  commit.clear = true;
  DONE(commit);
  assert_reads(f->store, claim_request(1, "main"), " 0:p0 1:p1");
  DONE(releasing(commit_request("main", claim_room(f->store, 1, "main"), 1, NULL)));
  assert_stored(f->store, "room main= 0:p0 1:p1; player ann=a1; ");
  assert_true(rk_store_erase(f->store, (rk_store_filter){"yard", "main", RK_STORE_ROOM}, &error));
  assert_stored(f->store, "player ann=a1; ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_released_room_goes_to_the_next_host_with_its_record),
      TEST(a_live_room_is_held_and_says_where),
      TEST(taking_an_expired_room_fences_its_host_and_frees_its_players),
      TEST(an_expired_lease_that_nobody_took_still_stands),
      TEST(a_host_that_repeats_a_claim_gets_a_new_epoch),
      TEST(a_player_moves_only_once_her_room_has_committed_her),
      TEST(a_wish_for_a_player_lapses_and_ends_when_she_comes_back),
      TEST(taking_a_player_from_an_expired_room_fences_that_room),
      TEST(one_player_who_is_not_held_rejects_the_whole_checkpoint),
      TEST(a_room_cannot_release_another_rooms_player),
      TEST(a_repeated_commit_changes_nothing_after_releasing_a_player),
      TEST(a_repeated_commit_changes_nothing_after_releasing_the_room),
      TEST(what_was_never_saved_leaves_nothing_behind),
      TEST(a_lease_that_expired_long_ago_is_forgotten_and_stays_fenced),
      TEST(an_empty_record_keeps_the_old_one_unless_cleared),
      TEST(games_share_no_room_and_no_player),
      TEST(a_listing_has_every_hosts_live_public_rooms_fullest_first),
      TEST(a_batch_runs_in_order_and_one_refusal_spares_the_rest),
      TEST(a_rejected_commit_writes_nothing_and_the_rest_of_its_batch_lands),
      TEST(any_id_and_any_bytes_come_back_as_they_went),
      TEST(the_guest_key_and_the_records_outlive_the_process),
      TEST(a_store_over_its_limit_is_cramped_and_still_writes),
      TEST(a_copy_goes_there_and_back_and_replaces_only_when_told),
      TEST(erasing_removes_one_record_and_names_a_missing_one),
      TEST(space_that_a_restore_or_an_erase_frees_does_not_count),
      TEST(pruning_spares_a_record_that_was_written_since_the_scan),
      TEST(parts_are_written_once_and_only_with_their_checkpoint),
      TEST(parts_go_with_their_room_in_a_copy_an_erase_and_a_prune),
      TEST(parts_that_lost_their_room_are_shown_and_can_be_erased),
  };
  return cmocka_run_group_tests_name("SQLite", tests, start_sqlite, stop_fixture) +
         cmocka_run_group_tests_name("PostgreSQL", tests, start_server, stop_fixture);
}
