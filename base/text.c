#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static size_t sequence_bytes(uint8_t lead) {
  return lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

static bool is_continuation(char byte) { return ((uint8_t)byte & 0xc0) == 0x80; }

bool rk_is_utf8(const char *bytes, size_t size) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < size;) {
    uint8_t lead = (uint8_t)bytes[at++];
    if (lead < 0x80) continue;
    size_t length = sequence_bytes(lead);
    if (lead < 0xc0 || lead > 0xf4 || length - 1 > size - at) return false;
    uint32_t point = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++, at++) {
      if (!is_continuation(bytes[at])) return false;
      point = point << 6 | ((uint8_t)bytes[at] & 0x3fU);
    }
    if (point < least[length] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
      return false;
  }
  return true;
}

size_t rk_utf8_trim(const char *bytes, size_t size) {
  size_t start = size;
  while (start > 0 && size - start < 3 && is_continuation(bytes[start - 1])) start--;
  if (start == 0) return size;
  start--;
  return start + sequence_bytes((uint8_t)bytes[start]) > size ? start : size;
}

static int lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter; }

bool rk_is_slug(const char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) {
    int c = lower(bytes[i]);
    if (!(c >= 'a' && c <= 'z') && !(c >= '0' && c <= '9') && c != '_' && c != '-') return false;
  }
  return size >= 1 && size <= RK_NAME_BYTES_MAX;
}

static size_t least_of(size_t a, size_t b) { return a < b ? a : b; }

/* Edits from one name to the other. Case is free, and two swapped letters are one edit. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  size_t rows[3][RK_NAME_BYTES_MAX + 1] = {{0}};
  for (size_t j = 0; j <= b_size; j++) rows[0][j] = j;
  for (size_t i = 1; i <= a_size; i++) {
    size_t *row = rows[i % 3];
    const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b_size; j++) {
      size_t replaced = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
      row[j] = least_of(replaced, least_of(above[j], row[j - 1]) + 1);
      if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
          lower(a[i - 2]) == lower(b[j - 1]))
        row[j] = least_of(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[a_size % 3][b_size];
}

void rk_nearest_offer(rk_nearest *nearest, const char *name) {
  size_t wanted_size = strlen(nearest->wanted), size = strlen(name);
  if (wanted_size > RK_NAME_BYTES_MAX || size > RK_NAME_BYTES_MAX) return;
  size_t distance = edit_distance(nearest->wanted, wanted_size, name, size);
  size_t shared = least_of(wanted_size, size);
  bool abbreviates = shared >= 3 && memcmp(nearest->wanted, name, shared) == 0;
  if (!abbreviates && distance > (wanted_size + size + 2) / 5) return;
  if (nearest->best && distance >= nearest->distance) return;
  nearest->best = name;
  nearest->distance = distance;
}

const char *rk_nearest_hint(rk_nearest *nearest) {
  if (!nearest->best) return "";
  (void)snprintf(nearest->hint, sizeof nearest->hint, " Did you mean \"%s\"?%s", nearest->best,
                 nearest->distance ? "" : " Upper and lower case differ.");
  return nearest->hint;
}
