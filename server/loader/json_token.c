#include "loader/json_token.h"

#include "loader/json.h"

#include <cjson/cJSON.h>
#include <string.h>

static bool is_among(char byte, const char *set) { return byte != '\0' && strchr(set, byte); }

static bool starts_with(const char *text, size_t size, size_t at, const char *pair) {
  return at + 1 < size && text[at] == pair[0] && text[at + 1] == pair[1];
}

static rk_json_token string_at(const char *text, size_t size, size_t start) {
  size_t at = start + 1;
  for (; at < size && !is_among(text[at], "\r\n"); at++) {
    if (text[at] == '"') return (rk_json_token){RK_TOKEN_STRING, start, at + 1};
    if (text[at] == '\\' && at + 1 < size) at++;
  }
  return (rk_json_token){RK_TOKEN_UNCLOSED_STRING, start, at};
}

static size_t end_of_line(const char *text, size_t size, size_t at) {
  while (at < size && !is_among(text[at], "\r\n")) at++;
  return at;
}

static size_t end_of_block_comment(const char *text, size_t size, size_t at) {
  while (at < size && !starts_with(text, size, at, "*/")) at++;
  return at < size ? at + 2 : size;
}

rk_json_token rk_json_token_at(const char *text, size_t size, size_t offset) {
  size_t at = offset;
  while (at < size && is_among(text[at], " \t\r\n")) at++;
  if (at >= size) return (rk_json_token){RK_TOKEN_END, size, size};
  if (is_among(text[at], "{[")) return (rk_json_token){RK_TOKEN_OPEN, at, at + 1};
  if (is_among(text[at], "}]")) return (rk_json_token){RK_TOKEN_CLOSE, at, at + 1};
  if (text[at] == ',') return (rk_json_token){RK_TOKEN_COMMA, at, at + 1};
  if (text[at] == ':') return (rk_json_token){RK_TOKEN_COLON, at, at + 1};
  if (text[at] == '"') return string_at(text, size, at);
  if (text[at] == '#' || starts_with(text, size, at, "//"))
    return (rk_json_token){RK_TOKEN_COMMENT, at, end_of_line(text, size, at)};
  if (starts_with(text, size, at, "/*"))
    return (rk_json_token){RK_TOKEN_COMMENT, at, end_of_block_comment(text, size, at + 2)};
  size_t end = at + 1;
  while (end < size && !is_among(text[end], " \t\r\n{}[],:\"/#")) end++;
  return (rk_json_token){RK_TOKEN_WORD, at, end};
}

rk_json_token rk_json_code_at(const char *text, size_t size, size_t offset) {
  rk_json_token token = rk_json_token_at(text, size, offset);
  while (token.type == RK_TOKEN_COMMENT) token = rk_json_token_at(text, size, token.end);
  return token;
}

/* The first token of the next member of a container, given the first token of a member's value. */
static rk_json_token next_member(const char *text, size_t size, rk_json_token token) {
  for (size_t depth = 0; token.type != RK_TOKEN_END;) {
    if (token.type == RK_TOKEN_OPEN) depth++;
    if (token.type == RK_TOKEN_CLOSE && depth-- == 0) return token;
    bool last = token.type == RK_TOKEN_COMMA && depth == 0;
    token = rk_json_code_at(text, size, token.end);
    if (last) break;
  }
  return token;
}

static bool key_is(const char *text, rk_json_token key, rk_value name) {
  const char *inside = text + key.start + 1;
  size_t size = key.end - key.start - 2;
  if (!memchr(inside, '\\', size))
    return name.type == RK_TEXT && name.size == size && memcmp(inside, name.text, size) == 0;
  cJSON *decoded = cJSON_ParseWithLength(text + key.start, size + 2);
  bool same = decoded && rk_text_is(name, decoded->valuestring);
  cJSON_Delete(decoded);
  return same;
}

/* Finds the member that `step` names in the container that `value` opens, and moves there. */
static bool descend(const char *text, size_t size, rk_value step, rk_json_token *key,
                    rk_json_token *value) {
  if (value->type != RK_TOKEN_OPEN) return false;
  bool is_object = text[value->start] == '{';
  rk_json_token member = rk_json_code_at(text, size, value->end);
  for (size_t index = 0; member.type != RK_TOKEN_END && member.type != RK_TOKEN_CLOSE; index++) {
    if (is_object ? member.type == RK_TOKEN_STRING && key_is(text, member, step)
                  : rk_number_or(step, -1) == (double)index) {
      *key = *value = member;
      if (is_object)
        *value = rk_json_code_at(text, size, rk_json_code_at(text, size, member.end).end);
      return true;
    }
    member = next_member(text, size, member);
  }
  return false;
}

size_t rk_json_locate(const char *text, size_t size, rk_value path, bool at_key) {
  rk_json_token value = rk_json_code_at(text, size, 0);
  rk_json_token key = value;
  for (size_t i = 0; i < rk_list_count(path); i++)
    if (!descend(text, size, rk_list_at(path, i), &key, &value)) return value.start;
  return at_key ? key.start : value.start;
}

rk_text_place rk_text_place_at(const char *text, size_t offset) {
  rk_text_place place = {1, 1};
  for (size_t i = 0; i < offset; i++) {
    if (text[i] == '\n' && i > 0 && text[i - 1] == '\r') continue;
    if (text[i] == '\n' || text[i] == '\r')
      place = (rk_text_place){place.line + 1, 1};
    else if (((unsigned char)text[i] & 0xc0U) != 0x80)
      place.column++;
  }
  return place;
}
