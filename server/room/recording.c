#include "room/recording.h"

#include "mechanics/rooms/room_kinds.h"
#include "room/record.h"
#include "room/whole.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_ENTRIES = 120, LENGTH_BYTES = 4, HEX_DIGITS = 16 };

/* A number holds only 53 bits. */
static rk_value hex(uint64_t bits) {
  char text[HEX_DIGITS + 1];
  (void)snprintf(text, sizeof text, "%016" PRIx64, bits);
  return rk_text(text);
}

static bool read_hex(rk_value value, uint64_t *bits) {
  const char *text = rk_text_or(value, "");
  *bits = strtoull(text, NULL, 16);
  return strspn(text, "0123456789abcdef") == HEX_DIGITS && value.size == HEX_DIGITS;
}

rk_world *rk_opening_create_world(const rk_opening *opening, rk_world_def def) {
  def.seed = opening->seed;
  def.deployed = opening->deployed;
  def.now = opening->now;
  /* A store gives an epoch once, and the seed tells apart two stores that gave the same. */
  def.lineage = rk_hash(rk_hash(opening->seed, opening->room), rk_whole(opening->epoch)) &
                (uint64_t)RK_WHOLE_MAX;
  def.room = &rk_room_kind_of(def.game, opening->room.text)->settings;
  rk_world *world = rk_world_create(&def);
  rk_world_set_charter(world, opening->room, opening->charter);
  return world;
}

uint64_t rk_recording_hash(const rk_world *world) { return rk_world_hash(world) & UINT32_MAX; }

static void stop(rk_recording *recording) {
  if (recording->write) recording->write(recording->context, NULL, 0);
  rk_release(recording->entries);
  *recording = (rk_recording){0};
}

/* A block that no record can hold ends the recording, which is whole up to there. */
static void write_block(rk_recording *recording, const char *prefix, rk_value taken_block) {
  rk_buffer bytes = {0};
  rk_buffer_append(&bytes, prefix, strlen(prefix));
  size_t at = bytes.size;
  rk_buffer_extend(&bytes, LENGTH_BYTES);
  rk_error error;
  if (rk_record_encode(taken_block, &bytes, &error)) {
    size_t size = bytes.size - at - LENGTH_BYTES;
    for (size_t i = 0; i < LENGTH_BYTES; i++)
      bytes.bytes[at + i] = (uint8_t)(size >> (8 * (LENGTH_BYTES - 1 - i)));
    recording->write(recording->context, bytes.bytes, bytes.size);
  } else {
    stop(recording);
  }
  rk_buffer_free(&bytes);
  rk_release(taken_block);
}

void rk_recording_start(rk_recording *recording, const rk_opening *opening, const rk_world *world,
                        rk_recording_writer *write, void *context) {
  *recording = (rk_recording){.write = write, .context = context};
  rk_value block = rk_map();
  rk_map_set(&block, "bundle", rk_retain(opening->bundle));
  if (!rk_is_nil(opening->charter)) rk_map_set(&block, "charter", rk_retain(opening->charter));
  rk_map_set(&block, "deployed", rk_bool(opening->deployed));
  rk_map_set(&block, "epoch", rk_whole(opening->epoch));
  rk_map_set(&block, "format", rk_whole(RK_RECORDING_FORMAT));
  rk_map_set(&block, "now", rk_number(opening->now));
  rk_map_set(&block, "game", rk_retain(opening->game));
  rk_map_set(&block, "gameHash", hex(opening->game_hash));
  rk_map_set(&block, "room", rk_retain(opening->room));
  rk_map_set(&block, "save", rk_retain(opening->save));
  rk_map_set(&block, "secondsAway", rk_number(opening->seconds_away));
  rk_map_set(&block, "seed", hex(opening->seed));
  rk_map_set(&block, "worldHash", rk_whole(rk_recording_hash(world)));
  write_block(recording, RK_RECORDING_MAGIC, block);
}

bool rk_recording_read_opening(rk_value block, rk_opening *opening) {
  *opening = (rk_opening){.game = rk_map_get(block, "game"),
                          .room = rk_map_get(block, "room"),
                          .bundle = rk_map_get(block, "bundle"),
                          .charter = rk_map_get(block, "charter"),
                          .save = rk_map_get(block, "save"),
                          .deployed = rk_bool_or(rk_map_get(block, "deployed"), false),
                          .seconds_away = rk_number_or(rk_map_get(block, "secondsAway"), -1),
                          .now = rk_number_or(rk_map_get(block, "now"), 0)};
  if (!rk_whole_read(rk_map_get(block, "format"), &opening->format)) opening->format = 1;
  return opening->game.type == RK_TEXT && opening->room.type == RK_TEXT &&
         opening->seconds_away >= 0 && rk_whole_read(rk_map_get(block, "epoch"), &opening->epoch) &&
         read_hex(rk_map_get(block, "seed"), &opening->seed) &&
         read_hex(rk_map_get(block, "gameHash"), &opening->game_hash) &&
         rk_whole_read(rk_map_get(block, "worldHash"), &opening->world_hash);
}

void rk_recording_flush(rk_recording *recording) {
  if (!rk_list_count(recording->entries)) return;
  rk_value block = recording->entries;
  recording->entries = rk_nil();
  write_block(recording, "", block);
}

static void add(rk_recording *recording, const rk_value *items, size_t count) {
  rk_value entry = rk_list();
  rk_list_splice(&entry, 0, 0, items, count);
  rk_list_push(&recording->entries, entry);
}

void rk_recording_action(rk_recording *recording, const rk_action *action, bool in_tick) {
  if (!recording->write) return;
  const rk_value items[] = {rk_whole(in_tick ? RK_ENTRY_ACTION : RK_ENTRY_BETWEEN),
                            rk_whole(action->type),
                            rk_whole(action->character),
                            action->name,
                            action->value,
                            rk_whole(action->index),
                            rk_number(action->x),
                            rk_number(action->y)};
  add(recording, items, RK_COUNT(items));
}

bool rk_recording_read_action(rk_value entry, rk_action *action) {
  uint64_t type, character, index;
  if (!rk_whole_read(rk_list_at(entry, 1), &type) || type >= RK_ACTION_TYPES ||
      !rk_whole_read(rk_list_at(entry, 2), &character) ||
      !rk_whole_read(rk_list_at(entry, 5), &index))
    return false;
  *action = (rk_action){.type = (rk_action_type)type,
                        .character = character,
                        .name = rk_list_at(entry, 3),
                        .value = rk_list_at(entry, 4),
                        .index = index,
                        .x = rk_number_or(rk_list_at(entry, 6), 0),
                        .y = rk_number_or(rk_list_at(entry, 7), 0)};
  return true;
}

void rk_recording_tick(rk_recording *recording, const rk_world *world) {
  if (!recording->write) return;
  rk_list_push(&recording->entries, rk_whole(rk_recording_hash(world)));
  if (rk_list_count(recording->entries) >= BLOCK_ENTRIES) rk_recording_flush(recording);
}

void rk_recording_rules(rk_recording *recording, rk_value bundle, uint64_t game_hash) {
  if (!recording->write) return;
  const rk_value items[] = {rk_whole(RK_ENTRY_RULES), bundle, hex(game_hash)};
  add(recording, items, RK_COUNT(items));
  rk_release(items[2]);
}

void rk_recording_commit(rk_recording *recording, uint64_t tick) {
  if (!recording->write) return;
  add(recording, (rk_value[]){rk_whole(RK_ENTRY_COMMIT), rk_whole(tick)}, 2);
  rk_recording_flush(recording);
}

void rk_recording_end(rk_recording *recording, const char *problem) {
  if (!recording->write) return;
  const rk_value items[] = {rk_whole(RK_ENTRY_END), problem ? rk_text(problem) : rk_nil()};
  add(recording, items, RK_COUNT(items));
  rk_release(items[1]);
  rk_recording_flush(recording);
  stop(recording);
}
