/* A record from a disk that may hold anything. The input is a record's body, which gets a true
 * header here so that the checksum hides nothing. Where it is a list, it is also tried as a room's
 * record and a player's, with changes to the room from its fourth item on, in the game that wrote
 * tests/fixtures. Run it from the project's root. */
#include "loader/loader.h"
#include "mechanics/characters/characters.h"
#include "mechanics/engine.h"
#include "mechanics/save_changes.h"
#include "room/player_record.h"
#include "room/record.h"
#include "room/room_record.h"
#include "room/sessions.h"
#include "schema/limits.h"
#include "world/state.h"

#include <string.h>

/* A run makes a few bytes into a value that is within every limit, and only slow. */
enum { PLAYED_JSON_BYTES_MAX = 100 * 1000 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t size_max, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t size_max);

static bool decode_body(const uint8_t *bytes, size_t size, rk_value *value) {
  rk_error error;
  uint8_t *record = rk_alloc(RK_RECORD_HEADER_BYTES + size);
  if (size) memcpy(record + RK_RECORD_HEADER_BYTES, bytes, size);
  rk_record_seal(record, RK_RECORD_HEADER_BYTES + size, RK_RECORD_FORMAT);
  bool decoded = rk_record_decode(record, RK_RECORD_HEADER_BYTES + size, value, &error);
  free(record);
  return decoded;
}

static void check_round_trip(rk_value value) {
  rk_error error;
  rk_buffer record = {0};
  rk_value again = rk_nil();
  RK_ASSERT(rk_record_encode(value, &record, &error));
  RK_ASSERT(rk_record_decode(record.bytes, record.size, &again, &error));
  RK_ASSERT(rk_equal(value, again));
  rk_release(again);
  rk_buffer_free(&record);
}

static rk_world *create_world(bool deployed) {
  static const rk_loaded_game *attic;
  if (!attic) attic = rk_loader_load_or_tell("tests/fixtures/attic");
  RK_ASSERT(attic);
  return rk_world_create(&(rk_world_def){
      .game = attic->game, .rules = rk_script_rules(attic->script), .deployed = deployed});
}

/* Whatever opened must save to something that opens again. */
static void check_save(rk_world *world, bool hand_over) {
  rk_error error;
  rk_value save = rk_engine_save(world, hand_over);
  check_round_trip(save);
  rk_world *next = create_world(rk_world_deployed(world));
  if (!rk_engine_verify_save(save, NULL, &error) || !rk_engine_open(next, save, 0, &error))
    rk_bug(error.message, __FILE__, __LINE__);
  rk_world_destroy(next);
  rk_release(save);
}

/* What a tick changed, laid over the save from before it, must be the save from after it. */
static void check_changes(rk_world *world, rk_value taken_before) {
  rk_error error;
  rk_save_builder builder;
  rk_value changes = rk_save_changes(world), after = rk_engine_save(world, false);
  RK_ASSERT(rk_save_builder_start(&builder, taken_before, &error) &&
            rk_save_builder_apply(&builder, changes, &error));
  rk_value built = rk_save_builder_finish(&builder);
  rk_map_set(&built, "clock", rk_clock_save(world));
  RK_ASSERT(rk_equal(built, after));
  rk_release(built);
  rk_release(after);
  rk_release(changes);
}

static rk_value with_changes(rk_value room, rk_value items, size_t first) {
  if (rk_list_count(items) <= first) return rk_retain(room);
  rk_error error;
  rk_save_builder builder;
  bool fits = rk_save_builder_start(&builder, rk_retain(room), &error);
  for (size_t i = first; fits && i < items.size; i++)
    fits = rk_save_builder_apply(&builder, rk_list_at(items, i), &error);
  return rk_save_builder_finish(&builder);
}

static void play(rk_value room, rk_value player, rk_value player_id, bool deployed) {
  rk_error error;
  rk_world *world = create_world(deployed);
  if (rk_engine_open(world, room, 1, &error)) {
    rk_value before = rk_engine_save(world, false);
    rk_unsaved_clear(rk_world_unsaved(world));
    rk_world_begin_tick(world);
    rk_entity *character =
        rk_character_join(world, player_id, rk_nil(), rk_player_record_character(player), &error);
    rk_id id = character ? character->id : 0;
    rk_world_finish_tick(world);
    check_changes(world, before);
    check_save(world, deployed);
    character = id ? rk_entity_find(world, id) : NULL;
    rk_value last = character ? rk_character_leave(world, character) : rk_nil();
    check_round_trip(last);
    rk_release(last);
  }
  rk_world_destroy(world);
}

static void try_as_records(rk_value value, bool deployed) {
  rk_error error;
  rk_value room = with_changes(rk_list_at(value, 0), value, 3), player = rk_list_at(value, 1),
           totals = rk_nil();
  rk_engine_verify_save(room, &totals, &error);
  rk_release(totals);
  rk_engine_player_coins(rk_player_record_character(player));
  rk_sessions sessions = {0};
  rk_sessions_load(&sessions, rk_map_get(player, "commands"));
  rk_sessions_free(&sessions);
  rk_value id = rk_list_at(value, 2);
  play(room, player, id.type == RK_TEXT && id.size ? id : rk_literal("ann"), deployed);
  rk_release(room);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  rk_error error;
  rk_value value = rk_nil();
  if (rk_record_decode(bytes, size, &value, &error)) rk_release(value);
  rk_store_parts rest = {bytes, size};
  rk_store_part head;
  if (rk_store_parts_next(&rest, &head) &&
      rk_room_read(head.bytes, head.size, rest, &value, &error))
    rk_release(value);
  if (!decode_body(bytes, size, &value)) return 0;
  if (rk_json_bytes(value, PLAYED_JSON_BYTES_MAX) <= PLAYED_JSON_BYTES_MAX) {
    check_round_trip(value);
    if (value.type == RK_LIST) try_as_records(value, size % 2);
  }
  rk_release(value);
  return 0;
}

/* Few changes to msgpack's bytes leave it well formed, so most mutations work on the value. */

static size_t pick(unsigned *seed, size_t count) { return (size_t)rand_r(seed) % count; }

static bool has_parts(rk_value value) {
  return (value.type == RK_LIST || value.type == RK_MAP) && value.size > 0;
}

static rk_value part_at(rk_value value, size_t index) {
  return value.type == RK_MAP ? rk_map_at(value, index) : rk_list_at(value, index);
}

static rk_value any_value(rk_value whole, unsigned *seed) {
  static const double numbers[] = {0,      1,   2,      -1,           0.5,    5,     10001,
                                   1e-310, 1e9, 0x1p32, RK_WHOLE_MAX, 0x1p53, 1e300, -1e300};
  switch (pick(seed, 8)) {
    case 0:
    case 1: return rk_number(numbers[pick(seed, RK_COUNT(numbers))]);
    case 2: return rk_ref(pick(seed, 16));
    case 3: return (rk_value[]){rk_nil(), rk_bool(true), rk_list(), rk_literal("")}[pick(seed, 4)];
    default: break;
  }
  while (has_parts(whole) && pick(seed, 8)) {
    size_t index = pick(seed, whole.size);
    bool key = whole.type == RK_MAP && pick(seed, 6) == 0;
    whole = key ? rk_map_key_at(whole, index) : part_at(whole, index);
  }
  return rk_retain(whole);
}

/* Replaces, removes, repeats or renames one part, at any depth. */
static rk_value mutate(rk_value value, rk_value whole, unsigned *seed) {
  if (!has_parts(value)) return any_value(whole, seed);
  size_t index = pick(seed, value.size), change = pick(seed, 24);
  bool removes = change == 0, adds = change == 1;
  rk_value part = rk_retain(part_at(value, index)), changed = rk_retain(value);
  if (change > 1)
    rk_replace(&part, change == 2 ? any_value(whole, seed) : mutate(part, whole, seed));
  if (value.type == RK_LIST) {
    rk_list_splice(&changed, index, !adds, &part, !removes);
  } else if (removes) {
    rk_map_remove(&changed, rk_map_key_at(value, index));
  } else {
    rk_value key = adds ? any_value(whole, seed) : rk_retain(rk_map_key_at(value, index));
    if (key.type == RK_TEXT) rk_map_put(&changed, rk_retain(key), rk_retain(part));
    rk_release(key);
  }
  rk_release(part);
  return changed;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t size_max, unsigned seed) {
  rk_error error;
  rk_value value = rk_nil();
  rk_buffer record = {0};
  if (pick(&seed, 4) && decode_body(bytes, size, &value) &&
      rk_json_bytes(value, PLAYED_JSON_BYTES_MAX) <= PLAYED_JSON_BYTES_MAX) {
    rk_replace(&value, mutate(value, value, &seed));
    rk_record_encode(value, &record, &error);
  }
  if (record.size && record.size - RK_RECORD_HEADER_BYTES <= size_max) {
    size = record.size - RK_RECORD_HEADER_BYTES;
    memcpy(bytes, record.bytes + RK_RECORD_HEADER_BYTES, size);
  } else {
    size = LLVMFuzzerMutate(bytes, size, size_max);
  }
  rk_buffer_free(&record);
  rk_release(value);
  return size;
}
