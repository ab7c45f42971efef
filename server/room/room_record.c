#include "room/room_record.h"

#include "mechanics/engine.h"
#include "mechanics/save_changes.h"
#include "room/record.h"
#include "room/whole.h"
#include "world/state.h"

#include <inttypes.h>
#include <zlib.h>

enum {
  /* Changes may take this many times the space of the whole save, so rewriting that adds a quarter
   * to what is written. */
  CHANGES_PER_WHOLE = 4,
  /* Past this they may only equal it, which bounds the time to open a room after a crash. */
  CHANGES_BYTES_AMPLE = 16 * 1024 * 1024,
  ROW_BYTES = 64, /* What the store adds to a part, roughly. */
};

/* A record's header holds the checksum of its body. */
static uint32_t add_to_sum(uint32_t sum, const uint8_t *part) {
  return (uint32_t)crc32_z(sum, part, RK_RECORD_HEADER_BYTES);
}

rk_room_writer rk_room_writer_start(const rk_store_result *claimed) {
  return (rk_room_writer){.has_record = claimed->record.size > 0,
                          .has_parts = claimed->parts.size > 0};
}

static bool write_head(rk_room_writer *writer, const rk_world *world, rk_store_request *commit,
                       rk_error *error) {
  if (commit->part.size) {
    commit->part_number = writer->parts++;
    writer->sum = add_to_sum(writer->sum, commit->part.bytes);
    writer->has_parts = true;
  }
  rk_value head = rk_map();
  rk_map_set(&head, "clock", rk_clock_save(world));
  if (!rk_is_nil(writer->charter)) rk_map_set(&head, "charter", rk_retain(writer->charter));
  rk_map_set(&head, "parts", rk_whole(writer->parts));
  rk_map_set(&head, "sum", rk_whole(writer->sum));
  bool encoded = rk_record_encode(head, &commit->record, error);
  if (encoded) rk_record_seal(commit->record.bytes, commit->record.size, RK_RECORD_FORMAT_HEAD);
  rk_release(head);
  return encoded;
}

static bool wants_parts(const rk_room_writer *writer) {
  return writer->whole_bytes > RK_ROOM_SMALL_BYTES || writer->quiet >= RK_ROOM_QUIET_CHECKPOINTS;
}

static bool write_whole(rk_room_writer *writer, rk_world *world, bool hand_over, bool may_part,
                        rk_store_request *commit, rk_error *error) {
  rk_value save = rk_engine_save(world, hand_over);
  if (!rk_is_nil(writer->charter)) rk_map_set(&save, "charter", rk_retain(writer->charter));
  bool encoded = rk_is_nil(save) || rk_record_encode(save, &commit->record, error);
  commit->clear = rk_is_nil(save) && writer->has_record;
  commit->drop_parts = writer->has_parts;
  rk_release(save);
  *writer = (rk_room_writer){.charter = writer->charter,
                             .has_record = commit->record.size > 0,
                             .written = true,
                             .quiet = writer->quiet,
                             .whole_bytes = commit->record.size};
  if (!encoded || !may_part || !wants_parts(writer)) return encoded;
  commit->part = commit->record;
  commit->record = (rk_buffer){0};
  return write_head(writer, world, commit, error);
}

static uint64_t changes_bytes_max(const rk_room_writer *writer) {
  uint64_t whole = writer->whole_bytes, several = CHANGES_PER_WHOLE * whole;
  if (several <= CHANGES_BYTES_AMPLE) return several;
  return whole > CHANGES_BYTES_AMPLE ? whole : CHANGES_BYTES_AMPLE;
}

/* Returns false where the room is better written whole. */
static bool encode_changes(rk_room_writer *writer, rk_world *world, rk_buffer *part) {
  if (writer->whole_bytes <= RK_ROOM_SMALL_BYTES ||
      writer->changes_bytes > changes_bytes_max(writer))
    return false;
  rk_error ignored;
  rk_value changes = rk_save_changes(world);
  bool encoded = rk_record_encode_more(changes, part, &writer->changes_expanded_bytes, &ignored);
  rk_release(changes);
  writer->changes_bytes += part->size + ROW_BYTES;
  if (!encoded) rk_buffer_free(part);
  return encoded;
}

bool rk_room_write(rk_room_writer *writer, rk_world *world, bool hand_over,
                   rk_store_request *commit, rk_error *error) {
  /* A world that is not saved has at most a record from an earlier version, which never changes. */
  if (commit->release || !rk_world_room(world)->save_world)
    return (writer->written && !commit->release) ||
           write_whole(writer, world, hand_over, false, commit, error);

  rk_unsaved *unsaved = rk_world_unsaved(world);
  size_t changed = rk_unsaved_count(unsaved);
  writer->quiet = changed || !writer->written ? 0 : writer->quiet + 1;
  bool written = writer->parts && (!changed || encode_changes(writer, world, &commit->part))
                     ? write_head(writer, world, commit, error)
                     : write_whole(writer, world, false, true, commit, error);
  rk_unsaved_clear(unsaved);
  return written;
}

#define DAMAGED(error, format, ...)                                                                \
  rk_fail(error, "its record is damaged: " format ". " RK_RECORD_REMEDY, __VA_ARGS__)

/* Before any is decoded, so that a part from another time is named as that. */
static bool check_parts(rk_value head, rk_store_parts rest, rk_error *error) {
  uint64_t count = 0, expected_sum = 0, found = 0;
  uint32_t sum = 0;
  if (!rk_whole_read(rk_map_get(head, "parts"), &count) || count == 0 ||
      !rk_whole_read(rk_map_get(head, "sum"), &expected_sum))
    return DAMAGED(error, "%s", "it does not say which parts it has");
  for (rk_store_part part; rk_store_parts_next(&rest, &part); found++) {
    if (found == count) return DAMAGED(error, "part %" PRIu32 " is not its own", part.number);
    if (part.number != found) break;
    if (part.size < RK_RECORD_HEADER_BYTES)
      return DAMAGED(error, "part %" PRIu32 " is cut short", part.number);
    sum = add_to_sum(sum, part.bytes);
  }
  if (found < count) return DAMAGED(error, "part %" PRIu64 " is missing", found);
  return sum == expected_sum ||
         DAMAGED(error, "%s", "one of its parts is from another checkpoint, or another room");
}

static bool read_part(rk_save_builder *builder, rk_store_part part, uint64_t *expanded_bytes,
                      rk_error *error) {
  rk_value value = rk_nil();
  if (!rk_record_decode_more(part.bytes, part.size, &value, expanded_bytes, error))
    return rk_fail(error, "in part %" PRIu32 ", %s", part.number, error->message);
  bool fits = part.number ? rk_save_builder_apply(builder, value, error)
                          : rk_save_builder_start(builder, value, error);
  if (part.number)
    rk_release(value);
  else
    *expanded_bytes = 0;
  return fits || DAMAGED(error, "in part %" PRIu32 ", %s", part.number, error->message);
}

static bool join_parts(rk_value head, rk_store_parts rest, rk_value *save, rk_error *error) {
  rk_save_builder builder = {0};
  uint64_t expanded_bytes = 0;
  bool sound = check_parts(head, rest, error);
  for (rk_store_part part; sound && rk_store_parts_next(&rest, &part);)
    sound = read_part(&builder, part, &expanded_bytes, error);
  *save = rk_save_builder_finish(&builder);
  rk_map_set(save, "clock", rk_retain(rk_map_get(head, "clock")));
  rk_map_remove(save, rk_literal("charter"));
  if (rk_map_has(head, rk_literal("charter")))
    rk_map_set(save, "charter", rk_retain(rk_map_get(head, "charter")));
  return sound;
}

bool rk_room_read(const uint8_t *record, size_t size, rk_store_parts parts, rk_value *save,
                  rk_error *error) {
  rk_value value = rk_nil();
  *save = rk_nil();
  if (!size && parts.size) return DAMAGED(error, "%s", "only parts of it are left");
  if (!rk_record_decode(record, size, &value, error)) return false;
  bool sound = true;
  if (rk_record_format(record) == RK_RECORD_FORMAT_HEAD)
    sound = join_parts(value, parts, save, error);
  else if (parts.size)
    sound = DAMAGED(error, "%s", "it is whole, but has parts that are not its own");
  else
    *save = rk_retain(value);
  rk_release(value);
  if (!sound) rk_replace(save, rk_nil());
  return sound;
}
