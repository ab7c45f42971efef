#include "base/json_text.h"

#include "base/text.h"

#include <string.h>

/* Returns 0 where no character starts at `bytes`. */
static size_t character_size(const char *bytes, size_t left) {
  for (size_t size = 1; size <= 4 && size <= left; size++)
    if (rk_is_utf8(bytes, size)) return size;
  return 0;
}

size_t rk_json_write_character(rk_buffer *out, const char *bytes, size_t size) {
  static const char special[] = "\"\\\n\r\t";
  static const char escapes[] = "\"\\nrt";
  unsigned char byte = (unsigned char)bytes[0];
  const char *found = memchr(special, byte, sizeof special - 1);
  size_t length = byte < 0x80 ? 1 : character_size(bytes, size);
  bool c1_control = length == 2 && byte == 0xc2 && (unsigned char)bytes[1] < 0xa0;
  if (found)
    rk_buffer_printf(out, "\\%c", escapes[found - special]);
  else if (byte < ' ' || byte == 0x7f || c1_control)
    rk_buffer_printf(out, "\\u%04x", (unsigned char)bytes[length - 1]);
  else if (length == 0)
    rk_buffer_append(out, "\ufffd", sizeof "\ufffd" - 1);
  else
    rk_buffer_append(out, bytes, length);
  return length > 0 ? length : 1;
}

void rk_json_write_text(rk_buffer *out, const char *bytes, size_t size) {
  rk_buffer_append(out, "\"", 1);
  for (size_t at = 0; at < size;) at += rk_json_write_character(out, bytes + at, size - at);
  rk_buffer_append(out, "\"", 1);
}
