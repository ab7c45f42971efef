#include "keeper/params_label.h"

#include "base/memory.h"
#include "protocol/pack.h"
#include "schema/limits.h"

static char *spell(rk_value params, const char *around) {
  rk_buffer text = {0}, packed = {0};
  rk_buffer_printf(&text, "%s", around);
  for (size_t i = 0; i < rk_map_count(params); i++) {
    packed.size = 0;
    rk_pack_map(&packed, 1);
    rk_pack_value(&packed, rk_map_key_at(params, i));
    rk_pack_value(&packed, rk_map_at(params, i));
    rk_buffer_append(&text, " ", 1);
    for (size_t j = 0; j < packed.size; j++) {
      const char *digits = "0123456789abcdef";
      rk_buffer_append(&text, (char[]){digits[packed.bytes[j] >> 4], digits[packed.bytes[j] & 15]},
                       2);
    }
    rk_buffer_printf(&text, " %s", around);
  }
  rk_buffer_free(&packed);
  rk_buffer_text(&text);
  return (char *)text.bytes;
}

char *rk_params_label(rk_value params) { return spell(params, ""); }
char *rk_params_pattern(rk_value params) { return spell(params, "%"); }

rk_value rk_params_of_label(const char *label) {
  rk_value params = rk_map();
  rk_unpacker unpacker = {0};
  rk_buffer packed = {0};
  for (const char *at = label + strspn(label, " "); *at; at += strspn(at, " ")) {
    const char *end = at + strcspn(at, " ");
    for (packed.size = 0; at + 1 < end; at += 2)
      *rk_buffer_extend(&packed, 1) = (uint8_t)strtoul((char[]){at[0], at[1], 0}, NULL, 16);
    at = end;
    msgpack_object object;
    rk_value pair = rk_nil();
    rk_error error;
    if (packed.size &&
        rk_unpack(&unpacker, packed.bytes, packed.size, RK_VALUE_DEPTH_MAX + 2, &object, &error) &&
        rk_unpack_value(&object, &pair, &error) && rk_map_count(pair))
      rk_map_put(&params, rk_retain(rk_map_key_at(pair, 0)), rk_retain(rk_map_at(pair, 0)));
    rk_release(pair);
  }
  rk_buffer_free(&packed);
  rk_unpacker_free(&unpacker);
  return params;
}
