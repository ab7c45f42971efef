/* The header is "RKS", the format, and the CRC-32 of the format and the body. It will stay so in
 * every format, which is how a newer record is told from a damaged one. In the body, a list's item
 * may be followed by an extension that says how many more times it stands. */
#include "room/record.h"

#include "base/memory.h"
#include "base/text.h"
#include "protocol/pack.h"
#include "schema/limits.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#define MAGIC "RKS"

enum {
  FORMAT_AT = 3,
  CHECKSUM_AT = 4,
  RUN_EXT = 2,
  RUN_BYTES = 6, /* The extension, with its 32-bit count. */
};

static void put_big_endian(uint8_t *at, size_t size, uint32_t number) {
  for (size_t i = 0; i < size; i++) at[i] = (uint8_t)(number >> 8 * (size - 1 - i));
}

static uint32_t get_big_endian(const uint8_t *at) {
  return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static uint32_t checksum(const uint8_t *record, size_t size) {
  uLong sum = crc32_z(0, record + FORMAT_AT, 1);
  return (uint32_t)crc32_z(sum, record + RK_RECORD_HEADER_BYTES, size - RK_RECORD_HEADER_BYTES);
}

uint8_t rk_record_format(const uint8_t *bytes) { return bytes[FORMAT_AT]; }

void rk_record_seal(uint8_t *bytes, size_t size, uint8_t format) {
  memcpy(bytes, MAGIC, FORMAT_AT); // NOLINT(bugprone-not-null-terminated-result): it is no string.
  bytes[FORMAT_AT] = format;
  put_big_endian(bytes + CHECKSUM_AT, 4, checksum(bytes, size));
}

/* Writing and reading count alike, so that whatever is written can be read. */
typedef struct codec_state {
  rk_buffer *out;
  uint64_t expanded_bytes;
  rk_error *error;
} codec_state;

static bool count_bytes(codec_state *codec, uint64_t bytes) {
  codec->expanded_bytes += bytes;
  return codec->expanded_bytes <= RK_RECORD_BYTES_MAX ||
         rk_fail(codec->error, "it holds more than %d MiB", RK_RECORD_BYTES_MAX >> 20);
}

static bool write_value(codec_state *codec, rk_value value, int depth);

/* The item that a list last wrote, and how often it has come again since. */
typedef struct item_run {
  size_t at, size;
  uint64_t expanded_bytes;
  uint32_t repeats;
} item_run;

static size_t slots_of(const item_run *run) {
  return 1 + (run->repeats * run->size > RUN_BYTES ? 1 : run->repeats);
}

/* Puts a run's repeats after its item, and before the next item if that has been written. */
static size_t end_run(rk_buffer *out, const item_run *run) {
  if (run->repeats == 0) return 0;
  size_t end = run->at + run->size, after = out->size - end, size = run->repeats * run->size;
  size_t added = size > RUN_BYTES ? RUN_BYTES : size;
  rk_buffer_extend(out, added);
  uint8_t *gap = out->bytes + end;
  memmove(gap + added, gap, after);
  if (size > RUN_BYTES) {
    gap[0] = 0xd6; /* fixext 4 */
    gap[1] = RUN_EXT;
    put_big_endian(gap + 2, 4, run->repeats);
  } else {
    for (size_t i = 0; i < size; i++) gap[i] = out->bytes[run->at + i];
  }
  return added;
}

static bool shares_items(rk_value a, rk_value b) {
  return a.counted && b.counted && a.type == b.type && a.size == b.size &&
         (a.type == RK_TEXT ? a.text == b.text : a.items == b.items);
}

/* Items are compared as bytes, which is exact, and takes one pass however deep they are. */
static bool write_list(codec_state *codec, rk_value list, int depth) {
  rk_buffer *out = codec->out;
  size_t header_at = out->size, slots = 0;
  rk_pack_array(out, list.size);
  size_t header_size = out->size - header_at;
  item_run last = {0};
  for (size_t i = 0; i < list.size; i++) {
    rk_value item = rk_list_at(list, i);
    if (i > 0 && shares_items(item, rk_list_at(list, i - 1))) {
      if (!count_bytes(codec, last.expanded_bytes)) return false;
      last.repeats++;
      continue;
    }
    item_run next = {.at = out->size, .expanded_bytes = codec->expanded_bytes};
    if (!write_value(codec, item, depth)) return false;
    next.size = out->size - next.at;
    next.expanded_bytes = codec->expanded_bytes - next.expanded_bytes;
    if (next.size == last.size && !memcmp(out->bytes + next.at, out->bytes + last.at, next.size)) {
      out->size = next.at;
      last.repeats++;
      continue;
    }
    if (i > 0) slots += slots_of(&last);
    next.at += end_run(out, &last);
    last = next;
  }
  if (list.size > 0) slots += slots_of(&last);
  end_run(out, &last);
  if (header_size == 1)
    out->bytes[header_at] = (uint8_t)(0x90 | slots); /* fixarray */
  else
    put_big_endian(out->bytes + header_at + 1, header_size - 1, (uint32_t)slots);
  return true;
}

static bool write_map(codec_state *codec, rk_value map, int depth) {
  rk_pack_map(codec->out, map.size);
  for (size_t i = 0; i < map.size; i++)
    if (!write_value(codec, rk_map_key_at(map, i), depth) ||
        !write_value(codec, rk_map_at(map, i), depth))
      return false;
  return true;
}

static bool write_value(codec_state *codec, rk_value value, int depth) {
  if (!count_bytes(codec,
                   RK_VALUE_WEIGHT_BYTES + (value.type == RK_TEXT ? (uint64_t)value.size : 0)))
    return false;
  if (value.type == RK_LIST || value.type == RK_MAP) {
    if (depth == RK_RECORD_DEPTH_MAX)
      return rk_fail(codec->error, "it is nested more than %d deep", RK_RECORD_DEPTH_MAX);
    return (value.type == RK_LIST ? write_list : write_map)(codec, value, depth + 1);
  }
  if (value.type == RK_FUNCTION) return rk_fail(codec->error, "it holds a function");
  if (value.type == RK_NUMBER && !isfinite(value.number))
    return rk_fail(codec->error, "it holds a number that is not finite");
  if (value.type == RK_ENTITY && value.entity > (rk_id)RK_WHOLE_MAX)
    return rk_fail(codec->error, "it holds an entity's id past 2^53");
  if (value.type == RK_TEXT && !rk_is_utf8(value.text, value.size))
    return rk_fail(codec->error, "it holds text that is not UTF-8");
  rk_pack_value(codec->out, value);
  return true;
}

bool rk_record_encode(rk_value value, rk_buffer *out, rk_error *error) {
  return rk_record_encode_more(value, out, &(uint64_t){0}, error);
}

bool rk_record_encode_more(rk_value value, rk_buffer *out, uint64_t *expanded_bytes,
                           rk_error *error) {
  codec_state codec = {out, *expanded_bytes, error};
  size_t start = out->size;
  rk_buffer_extend(out, RK_RECORD_HEADER_BYTES);
  if (!write_value(&codec, value, 0)) {
    out->size = start;
    return rk_fail(error, "its record cannot be written: %s.", error->message);
  }
  *expanded_bytes = codec.expanded_bytes;
  rk_record_seal(out->bytes + start, out->size - start, RK_RECORD_FORMAT);
  return true;
}

/* Each of these leaves a value for the caller to release, even when it fails. */
static bool read_value(codec_state *codec, const msgpack_object *object, rk_value *value);

static bool read_list(codec_state *codec, msgpack_object_array array, rk_value *list) {
  *list = rk_list();
  uint64_t item_bytes = 0;
  for (const msgpack_object *slot = array.ptr; array.size > 0; array.size--, slot++) {
    if (slot->type != MSGPACK_OBJECT_EXT || slot->via.ext.type != RUN_EXT) {
      uint64_t before = codec->expanded_bytes;
      rk_value item = rk_nil();
      bool read = read_value(codec, slot, &item);
      rk_list_push(list, item);
      if (!read) return false;
      item_bytes = codec->expanded_bytes - before;
      continue;
    }
    if (list->size == 0 || slot->via.ext.size != 4)
      return rk_fail(codec->error, "it has a run of nothing");
    uint32_t repeats = get_big_endian((const uint8_t *)slot->via.ext.ptr);
    if (!count_bytes(codec, item_bytes * repeats)) return false;
    rk_value item = rk_list_at(*list, list->size - 1);
    for (; repeats > 0; repeats--) rk_list_push(list, rk_retain(item));
  }
  return true;
}

static bool read_map(codec_state *codec, msgpack_object_map pairs, rk_value *map) {
  *map = rk_map();
  for (size_t i = 0; i < pairs.size; i++) {
    rk_value key = rk_nil(), item = rk_nil();
    bool read = read_value(codec, &pairs.ptr[i].key, &key);
    if (read &&
        (key.type != RK_TEXT || (i > 0 && rk_text_compare(rk_map_key_at(*map, i - 1), key) >= 0)))
      read = rk_fail(codec->error, "its keys are not text in rising order");
    if (!read) {
      rk_release(key);
      return false;
    }
    read = read_value(codec, &pairs.ptr[i].val, &item);
    rk_map_put(map, key, item);
    if (!read) return false;
  }
  return true;
}

static bool read_value(codec_state *codec, const msgpack_object *object, rk_value *value) {
  uint64_t text_bytes = object->type == MSGPACK_OBJECT_STR ? object->via.str.size : 0;
  if (!count_bytes(codec, RK_VALUE_WEIGHT_BYTES + text_bytes)) return false;
  if (object->type == MSGPACK_OBJECT_ARRAY) return read_list(codec, object->via.array, value);
  if (object->type == MSGPACK_OBJECT_MAP) return read_map(codec, object->via.map, value);
  return rk_unpack_value(object, value, codec->error);
}

static bool read_body(const uint8_t *bytes, size_t size, rk_value *value, uint64_t *expanded_bytes,
                      rk_error *error) {
  codec_state codec = {.expanded_bytes = *expanded_bytes, .error = error};
  rk_unpacker unpacker = {0};
  msgpack_object object;
  bool read = rk_unpack(&unpacker, bytes, size, RK_RECORD_DEPTH_MAX, &object, error) &&
              read_value(&codec, &object, value);
  *expanded_bytes = codec.expanded_bytes;
  rk_unpacker_free(&unpacker);
  if (!read) rk_replace(value, rk_nil());
  return read;
}

bool rk_record_decode(const uint8_t *bytes, size_t size, rk_value *value, rk_error *error) {
  return rk_record_decode_more(bytes, size, value, &(uint64_t){0}, error);
}

bool rk_record_decode_more(const uint8_t *bytes, size_t size, rk_value *value,
                           uint64_t *expanded_bytes, rk_error *error) {
  *value = rk_nil();
  if (size <= RK_RECORD_HEADER_BYTES || size > RK_RECORD_BYTES_MAX ||
      memcmp(bytes, MAGIC, FORMAT_AT) != 0 || bytes[FORMAT_AT] == 0)
    return rk_fail(error, "its record is damaged: it has no record's header. " RK_RECORD_REMEDY);
  if (get_big_endian(bytes + CHECKSUM_AT) != checksum(bytes, size))
    return rk_fail(error, "its record is damaged: the checksum does not match. " RK_RECORD_REMEDY);
  if (bytes[FORMAT_AT] > RK_RECORD_FORMAT_MAX)
    return rk_fail(error,
                   "a newer Roomkeep wrote its record (format %d; this one reads up to %d). Run "
                   "the newer Roomkeep.",
                   bytes[FORMAT_AT], RK_RECORD_FORMAT_MAX);
  if (read_body(bytes + RK_RECORD_HEADER_BYTES, size - RK_RECORD_HEADER_BYTES, value,
                expanded_bytes, error))
    return true;
  return rk_fail(error, "its record is damaged: %s. " RK_RECORD_REMEDY, error->message);
}
