#include "protocol/pack.h"

#include "schema/limits.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The packer's sizes are small constants, so where there is space this inlines to a few moves. */
static inline int append(void *buffer, const char *bytes, size_t size) {
  rk_buffer *out = buffer;
  if (size < out->capacity - out->size) {
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
  } else {
    rk_buffer_append(out, bytes, size);
  }
  return 0;
}

#define PACKER(out) (&(msgpack_packer){.data = (out), .callback = append})

void rk_pack_wide_int(rk_buffer *out, int64_t number) { msgpack_pack_int64(PACKER(out), number); }

void rk_pack_number(rk_buffer *out, double number) {
  bool minus_zero = number == 0 && signbit(number);
  if (fabs(number) <= RK_WHOLE_MAX && number == (double)(int64_t)number && !minus_zero)
    rk_pack_int(out, (int64_t)number);
  else if (fabs(number) <= FLT_MAX && (double)(float)number == number)
    msgpack_pack_float(PACKER(out), (float)number);
  else
    msgpack_pack_double(PACKER(out), number);
}

static void pack_text(rk_buffer *out, const char *bytes, size_t size) {
  msgpack_pack_str(PACKER(out), size);
  rk_buffer_append(out, bytes, size);
}

void rk_pack_text(rk_buffer *out, const char *text) { pack_text(out, text, strlen(text)); }

void rk_pack_ext(rk_buffer *out, int8_t type, const void *bytes, size_t size) {
  msgpack_pack_ext(PACKER(out), size, type);
  rk_buffer_append(out, bytes, size);
}

void rk_pack_array(rk_buffer *out, size_t count) { msgpack_pack_array(PACKER(out), count); }
void rk_pack_map(rk_buffer *out, size_t count) { msgpack_pack_map(PACKER(out), count); }

static void pack_entity(rk_buffer *out, rk_id id) {
  size_t size = 1;
  while (size < sizeof id && id >> (8 * size)) size *= 2;
  uint8_t bytes[sizeof id];
  for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(id >> (8 * (size - 1 - i)));
  rk_pack_ext(out, RK_PACK_ENTITY_EXT, bytes, size);
}

void rk_pack_value(rk_buffer *out, rk_value value) {
  switch ((rk_type)value.type) {
    case RK_NIL:
    case RK_FUNCTION: msgpack_pack_nil(PACKER(out)); break;
    case RK_BOOL: (value.boolean ? msgpack_pack_true : msgpack_pack_false)(PACKER(out)); break;
    case RK_NUMBER: rk_pack_number(out, value.number); break;
    case RK_ENTITY: pack_entity(out, value.entity); break;
    case RK_TEXT: pack_text(out, value.text, value.size); break;
    case RK_LIST:
      rk_pack_array(out, value.size);
      for (size_t i = 0; i < value.size; i++) rk_pack_value(out, rk_list_at(value, i));
      break;
    case RK_MAP:
      rk_pack_map(out, value.size);
      for (size_t i = 0; i < value.size; i++) {
        rk_pack_value(out, rk_map_key_at(value, i));
        rk_pack_value(out, rk_map_at(value, i));
      }
      break;
  }
}
