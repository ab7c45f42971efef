/* What reads a value whole: equality, the hash, and its size as JSON. */
#include "base/value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_container(rk_value value) { return value.type == RK_LIST || value.type == RK_MAP; }

static size_t slot_count(rk_value container) {
  return container.type == RK_MAP ? 2 * (size_t)container.size : container.size;
}

bool rk_equal_deeply(rk_value a, rk_value b, bool strict) {
  if (is_container(a) && is_container(b) && a.size == 0 && b.size == 0)
    return !strict || a.type == b.type;
  if (a.type != b.type) return false;
  switch ((rk_type)a.type) {
    case RK_NIL: return true;
    case RK_BOOL: return a.boolean == b.boolean;
    case RK_NUMBER: return a.number == b.number;
    case RK_ENTITY: return a.entity == b.entity;
    case RK_FUNCTION: return a.function == b.function;
    case RK_TEXT: return a.size == b.size && (a.text == b.text || !memcmp(a.text, b.text, a.size));
    case RK_LIST:
    case RK_MAP: break;
  }
  if (a.size != b.size) return false;
  if (a.items == b.items) return true;
  for (size_t i = 0, count = slot_count(a); i < count; i++)
    if (!rk_equal_deeply(a.items->first[i], b.items->first[i], strict)) return false;
  return true;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U;
  return hash ^ hash >> 29;
}

uint64_t rk_hash(uint64_t seed, rk_value value) {
  if (is_container(value) && value.size == 0) return mix(seed, RK_LIST);
  uint64_t hash = mix(seed, value.type), bits = 0;
  switch ((rk_type)value.type) {
    case RK_NIL:
    case RK_FUNCTION: return hash;
    case RK_BOOL: return mix(hash, value.boolean);
    case RK_ENTITY: return mix(hash, value.entity);
    case RK_NUMBER:
      if (value.number != 0) memcpy(&bits, &value.number, sizeof bits);
      return mix(hash, bits);
    case RK_TEXT:
      for (size_t i = 0; i < value.size; i++) hash = mix(hash, (uint8_t)value.text[i]);
      break;
    case RK_LIST:
    case RK_MAP:
      for (size_t i = 0, count = slot_count(value); i < count; i++)
        hash = rk_hash(hash, value.items->first[i]);
      break;
  }
  return mix(hash, value.size);
}

static size_t number_bytes(double number) {
  if (fabs(number) < 1e15 && number == floor(number)) {
    size_t bytes = number < 0 ? 2 : 1;
    for (uint64_t rest = (uint64_t)fabs(number); rest >= 10; rest /= 10) bytes++;
    return bytes;
  }
  char text[32];
  for (int digits = 15;; digits++) {
    int bytes = snprintf(text, sizeof text, "%.*g", digits, number);
    if (digits == 17 || strtod(text, NULL) == number) return (size_t)bytes;
  }
}

static size_t text_bytes(rk_value text, size_t bytes_max) {
  size_t bytes = (size_t)text.size + 2;
  for (size_t i = 0; i < text.size && bytes <= bytes_max; i++) {
    char c = text.text[i];
    if (c && strchr("\"\\\b\f\n\r\t", c))
      bytes += 1;
    else if ((uint8_t)c < 0x20)
      bytes += 5;
  }
  return bytes;
}

size_t rk_json_bytes(rk_value value, size_t bytes_max) {
  switch ((rk_type)value.type) {
    case RK_NIL:
    case RK_FUNCTION: return 4;
    case RK_BOOL: return value.boolean ? 4 : 5;
    case RK_NUMBER: return number_bytes(value.number);
    case RK_ENTITY: return 3 + number_bytes((double)value.entity);
    case RK_TEXT: return text_bytes(value, bytes_max);
    case RK_LIST:
    case RK_MAP: break;
  }
  size_t count = slot_count(value), bytes = count ? count + 1 : 2;
  for (size_t i = 0; i < count && bytes <= bytes_max; i++)
    bytes += rk_json_bytes(value.items->first[i], bytes_max - bytes);
  return bytes;
}

uint64_t rk_weight(rk_value value) {
  uint64_t bytes = RK_VALUE_WEIGHT_BYTES + (value.type == RK_TEXT ? (uint64_t)value.size : 0);
  for (size_t i = 0, count = is_container(value) ? slot_count(value) : 0; i < count; i++)
    bytes += rk_weight(value.items->first[i]);
  return bytes;
}

const char *rk_type_words(rk_value value) {
  static const char *const words[] = {
      [RK_NIL] = "nothing",      [RK_BOOL] = "true or false",  [RK_NUMBER] = "a number",
      [RK_ENTITY] = "an entity", [RK_FUNCTION] = "a function", [RK_TEXT] = "text",
      [RK_LIST] = "a list",      [RK_MAP] = "an object"};
  return words[value.type];
}
