/* A room that is written as parts reads back as the save that the world would make whole. */
#include "mechanics/carrying/holder.h"
#include "mechanics/characters/characters.h"
#include "room/record.h"
#include "room/room_record.h"
#include "tests/support/literals.h"
#include "tests/support/stores.h"
#include "world/state.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A world, and what a store would hold of it. */
typedef struct depot {
  bare_world opened;
  rk_room_writer writer;
  rk_buffer record, parts;
  uint64_t random;
  size_t wholes, changes;
  rk_id character;
} depot;

enum { RACK = 1, SMALL = 3, LARGE = 300 };

static size_t below(depot *d, size_t bound) { return rk_hash(d->random++, rk_nil()) % bound; }
static rk_entity *find(depot *d, rk_id id) { return rk_entity_find(d->opened.world, id); }

static const rk_trait *trait(depot *d, const char *name) {
  return rk_game_find_trait(d->opened.game, name);
}

static void add_good(depot *d, rk_id holder) {
  rk_buffer text = {0};
  rk_buffer_printf(&text, "['e%u',{'cargo':'log','data':{'n':%u}}]", (unsigned)holder,
                   (unsigned)(1000000 + below(d, 1000000)));
  rk_release(call_verb(d->opened.world, "addCargo", json(rk_buffer_text(&text))));
  rk_buffer_free(&text);
}

static void move_good(depot *d, rk_holder *from, rk_holder *to) {
  if (!rk_holder_count(from)) return;
  size_t place = below(d, rk_holder_count(from));
  rk_value goods = rk_list_slice(from->fields[RK_ITEMS], place, 1);
  rk_holder_take(d->opened.world, from, &place, 1);
  rk_holder_put(d->opened.world, to, goods);
  rk_release(goods);
}

static void add_note(depot *d) {
  rk_world *world = d->opened.world;
  rk_attach(world, rk_entity_create(world, 0, rk_literal("rock"), rk_list()), trait(d, "note"));
}

static void join(depot *d) {
  rk_error error;
  d->character =
      rk_character_join(d->opened.world, rk_literal("ann"), rk_nil(), rk_nil(), &error)->id;
}

/* With `size` entities, and as many goods in a store and again in recovery. */
static depot open_depot(size_t size) {
  depot d = {bare_world_open(
      json("{'name':'depot','carrying':{'kinds':[{'name':'log'}]},"
           "'traits':{'note':{'fields':{'size':0,'lines':[],'index':{}}}},"
           "'spawns':[{'kind':'rack','id':'rack','at':[0,0,0],'components':{'cargoStore':{}}}]}"))};
  for (size_t i = 0; i < size; i++) {
    add_note(&d);
    add_good(&d, RACK);
    add_good(&d, RACK);
    move_good(&d, rk_own_holder(find(&d, RACK)), rk_recovery(d.opened.world));
  }
  join(&d);
  return d;
}

static void close_depot(depot *d) {
  bare_world_close(&d->opened);
  rk_buffer_free(&d->record);
  rk_buffer_free(&d->parts);
}

/* Returns the bytes that it wrote. */
static size_t checkpoint(depot *d, bool release) {
  rk_store_request commit = {.release = release};
  rk_error error;
  assert_true(rk_room_write(&d->writer, d->opened.world, false, &commit, &error));
  if (commit.drop_parts) d->parts.size = 0;
  if (commit.part.size) {
    rk_store_parts_add(&d->parts,
                       (rk_store_part){commit.part_number, commit.part.bytes, commit.part.size});
    ++*(commit.part_number ? &d->changes : &d->wholes);
  }
  d->record.size = 0;
  rk_buffer_append(&d->record, commit.record.bytes, commit.record.size);
  size_t bytes = rk_store_request_bytes(&commit);
  rk_store_request_free(&commit);
  return bytes;
}

static void assert_reads_back(depot *d) {
  rk_value read = rk_nil();
  rk_error error;
  assert_true(rk_world_audit(d->opened.world, &error));
  if (!rk_room_read(d->record.bytes, d->record.size, rk_store_parts_in(d->parts), &read, &error))
    fail_msg("%s", error.message);
  rk_value whole = rk_engine_save(d->opened.world, false);
  assert_true(rk_same(read, whole));
  rk_release(whole);
  rk_release(read);
}

static void edit_note(depot *d, rk_entity *entity) {
  rk_world *world = d->opened.world;
  rk_component *note = rk_attach(world, entity, trait(d, "note"));
  size_t lines = (size_t)rk_trait_field(note->trait, "lines"),
         count = rk_list_count(note->fields[lines]);
  rk_value item = rk_number((double)below(d, 1000)),
           key = rk_text((char[]){(char)('a' + below(d, 12)), 0});
  size_t at = below(d, count + 1);
  switch (below(d, 12)) {
    case 0:
      rk_write(world, note, lines,
               below(d, 4) ? rk_list_slice(note->fields[lines], 1, count) : rk_list());
      break;
    case 1: rk_write(world, note, (size_t)rk_trait_field(note->trait, "size"), item); break;
    case 2: rk_splice(world, note, lines, at, at < count, NULL, 0); break;
    case 3:
    case 4:
    case 5:
      rk_write_key(world, note, (size_t)rk_trait_field(note->trait, "index"), key,
                   below(d, 4) ? item : rk_nil());
      break;
    default: rk_splice(world, note, lines, at, 0, &item, 1);
  }
  rk_release(key);
}

static void play(depot *d, int depth) {
  rk_world *world = d->opened.world;
  rk_entity *some = find(d, below(d, 2) ? below(d, 4) : below(d, rk_next_id(world)));
  rk_holder *holders[] = {rk_own_holder(find(d, RACK)), rk_recovery(world),
                          rk_own_holder(find(d, d->character))};
  bool rock = some && some->id > RACK && !some->personal;
  size_t choice = below(d, 40);
  if (choice < 6 && depth < 2) {
    rk_mark mark = rk_begin(world);
    for (size_t i = below(d, 6); i > 0; i--) play(d, depth + 1);
    (below(d, 2) ? rk_commit : rk_rollback)(world, mark);
  } else if (choice < 14) {
    rk_holder *from = holders[below(d, 3)];
    move_good(d, from, holders[below(d, 3)]);
  } else if (choice == 14) {
    add_good(d, RACK);
  } else if (choice == 15) {
    add_note(d);
  } else if (choice == 16 && rock && some->id > 3) {
    rk_entity_destroy(world, some, RK_DESTROYED);
  } else if (choice == 17 && some && !below(d, 4)) {
    rk_detach(world, some, trait(d, "note"));
  } else if (choice == 18 && rock && rk_get(some, trait(d, "note"))) {
    rk_aside_put(world, rk_get(some, trait(d, "note")));
  } else if (choice == 19 && depth == 0) {
    rk_release(rk_character_leave(world, find(d, d->character)));
    join(d);
  } else if (some) {
    edit_note(d, some);
  }
}

static void any_play_reads_back_as_the_whole_save(void **state) {
  (void)state;
  for (uint64_t seed = 1; seed <= 4; seed++) {
    depot d = open_depot(seed == 1 ? SMALL : 40);
    d.random = seed << 32;
    for (int round = 0; round < 250; round++) {
      for (size_t i = below(&d, 8); i > 0; i--) play(&d, 0);
      rk_world_begin_tick(d.opened.world);
      rk_world_finish_tick(d.opened.world);
      checkpoint(&d, false);
      assert_reads_back(&d);
    }
    assert_true(d.wholes > 1 && d.changes > 20);
    checkpoint(&d, true);
    assert_int_equal(d.parts.size, 0);
    assert_reads_back(&d);
    close_depot(&d);
  }
}

static size_t bytes_of_some_play(size_t size) {
  depot d = open_depot(size);
  size_t bytes = 0;
  checkpoint(&d, false);
  for (int round = 0; round < 20; round++) {
    add_good(&d, RACK);
    move_good(&d, rk_recovery(d.opened.world), rk_own_holder(find(&d, RACK)));
    add_note(&d);
    bytes += checkpoint(&d, false);
  }
  assert_reads_back(&d);
  close_depot(&d);
  return bytes;
}

static void ten_times_the_untouched_adds_next_to_no_bytes(void **state) {
  (void)state;
  size_t bytes = bytes_of_some_play(LARGE);
  assert_in_range(bytes_of_some_play(10 * LARGE), bytes, bytes * 105 / 100);
}

static void a_players_change_alone_writes_only_the_head(void **state) {
  (void)state;
  const size_t sizes[] = {SMALL, LARGE};
  for (size_t i = 0; i < RK_COUNT(sizes); i++) {
    depot d = open_depot(sizes[i]);
    checkpoint(&d, false);
    assert_int_equal(d.parts.size > 0, sizes[i] == LARGE);
    for (int round = 0; round < 10; round++) {
      edit_note(&d, find(&d, d.character));
      size_t bytes = checkpoint(&d, false);
      if (round >= RK_ROOM_QUIET_CHECKPOINTS) assert_in_range(bytes, 1, 128);
    }
    assert_reads_back(&d);
    add_note(&d);
    checkpoint(&d, false);
    assert_int_equal(d.parts.size > 0, sizes[i] == LARGE);
    close_depot(&d);
  }
}

/* `order` names the depot's parts by digits. Each is numbered by its place, and '-' skips one. */
static void assert_refused(const depot *d, rk_buffer record, const char *order, const char *words) {
  rk_buffer parts = {0};
  for (uint32_t i = 0; order[i]; i++) {
    rk_store_parts rest = rk_store_parts_in(d->parts);
    for (rk_store_part part; rk_store_parts_next(&rest, &part);)
      if ((int)part.number == order[i] - '0')
        rk_store_parts_add(&parts, (rk_store_part){i, part.bytes, part.size});
  }
  rk_value save = rk_nil();
  rk_error error;
  assert_false(rk_room_read(record.bytes, record.size, rk_store_parts_in(parts), &save, &error));
  assert_says(error.message, "its record is damaged");
  assert_says(error.message, words);
  rk_buffer_free(&parts);
}

static void a_missing_stale_or_extra_part_is_damage(void **state) {
  (void)state;
  depot d = open_depot(LARGE);
  for (int i = 0; i < 3; i++) {
    add_note(&d);
    checkpoint(&d, false);
  }
  assert_refused(&d, d.record, "", "part 0 is missing");
  assert_refused(&d, d.record, "0-2", "part 1 is missing");
  assert_refused(&d, d.record, "01", "part 2 is missing");
  assert_refused(&d, d.record, "011", "from another checkpoint");
  assert_refused(&d, d.record, "021", "from another checkpoint");
  assert_refused(&d, d.record, "0122", "part 3 is not its own");
  assert_refused(&d, (rk_buffer){0}, "012", "only parts of it are left");
  rk_buffer whole = {0};
  rk_error error;
  assert_true(rk_record_encode(rk_map(), &whole, &error));
  assert_refused(&d, whole, "0", "parts that are not its own");
  rk_buffer_free(&whole);
  d.parts.bytes[d.parts.size - 1] ^= 1;
  assert_refused(&d, d.record, "012", "in part 2, its record is damaged: the checksum");
  close_depot(&d);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_play_reads_back_as_the_whole_save),
      cmocka_unit_test(ten_times_the_untouched_adds_next_to_no_bytes),
      cmocka_unit_test(a_players_change_alone_writes_only_the_head),
      cmocka_unit_test(a_missing_stale_or_extra_part_is_damage),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
