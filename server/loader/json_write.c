#include "loader/json.h"

#include "schema/limits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void put(rk_buffer *out, const char *text) { rk_buffer_append(out, text, strlen(text)); }

static void write_number(rk_buffer *out, double number) {
  char text[32] = "null";
  if (fabs(number) <= RK_WHOLE_MAX && number == floor(number))
    (void)snprintf(text, sizeof text, "%.0f", number);
  else if (isfinite(number))
    for (int digits = 15; digits <= 17; digits++) {
      (void)snprintf(text, sizeof text, "%.*g", digits, number);
      if (strtod(text, NULL) == number) break;
    }
  put(out, text);
}

/* A short list of numbers or names, such as a point, reads best on one line. */
static bool fits_a_line(rk_value list) {
  enum { LINE_BYTES_MAX = 60 };
  if (list.type != RK_LIST) return false;
  for (size_t i = 0; i < list.size; i++)
    if (rk_list_at(list, i).type == RK_LIST || rk_list_at(list, i).type == RK_MAP) return false;
  return rk_json_bytes(list, LINE_BYTES_MAX) <= LINE_BYTES_MAX;
}

static void new_line(rk_buffer *out, int depth) { rk_buffer_printf(out, "\n%*s", 2 * depth, ""); }

static void write_value(rk_buffer *out, rk_value value, bool spaced, int depth);

static void write_container(rk_buffer *out, rk_value value, bool spaced, int depth) {
  bool is_map = value.type == RK_MAP;
  bool broken = spaced && value.size > 0 && !fits_a_line(value);
  put(out, is_map ? "{" : "[");
  for (size_t i = 0; i < value.size; i++) {
    if (i > 0) put(out, spaced && !broken ? ", " : ",");
    if (broken) new_line(out, depth + 1);
    if (is_map) {
      write_value(out, rk_map_key_at(value, i), spaced, depth + 1);
      put(out, spaced ? ": " : ":");
    }
    write_value(out, is_map ? rk_map_at(value, i) : rk_list_at(value, i), spaced, depth + 1);
  }
  if (broken) new_line(out, depth);
  put(out, is_map ? "}" : "]");
}

static void write_value(rk_buffer *out, rk_value value, bool spaced, int depth) {
  switch ((rk_type)value.type) {
    case RK_BOOL: put(out, value.boolean ? "true" : "false"); break;
    case RK_NUMBER: write_number(out, value.number); break;
    case RK_ENTITY: rk_buffer_printf(out, "\"e%" PRIu64 "\"", value.entity); break;
    case RK_TEXT: rk_json_write_text(out, value.text, value.size); break;
    case RK_LIST:
    case RK_MAP: write_container(out, value, spaced, depth); break;
    case RK_NIL:
    case RK_FUNCTION: put(out, "null"); break;
  }
}

void rk_json_write(rk_buffer *out, rk_value value, rk_json_style style) {
  write_value(out, value, style == RK_JSON_INDENTED, 0);
}
