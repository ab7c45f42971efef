#include "script/topics.h"

#include <ctype.h>

typedef enum token_type { END, NAME, STRING, SIGN } token_type;

typedef struct token {
  token_type type;
  const char *text; /* A string's is what lies between its quotes. */
  size_t size;
  const char *next;
} token;

static bool is_word(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

static bool token_is(token found, token_type type, const char *text) {
  return found.type == type && found.size == strlen(text) && !memcmp(found.text, text, found.size);
}

/* `[[text]]` or `[==[text]==]`, or END where `at` opens none. */
static token long_string_at(const char *at) {
  size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
  if (*at != '[' || at[level + 1] != '[') return (token){END};
  const char *text = at + level + 2, *close = text;
  while (*close && !(*close == ']' && strspn(close + 1, "=") == level && close[level + 1] == ']'))
    close++;
  return (token){STRING, text, (size_t)(close - text), *close ? close + level + 2 : close};
}

static const char *past_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n\v\f");
    if (at[0] != '-' || at[1] != '-') return at;
    token block = long_string_at(at + 2);
    at = block.type == STRING ? block.next : at + strcspn(at, "\r\n");
  }
}

static token token_at(const char *at) {
  at = past_blanks(at);
  token block = long_string_at(at);
  if (!*at || block.type == STRING) return block;
  const char *end = at + 1;
  if (*at == '"' || *at == '\'') {
    while (*end && *end != *at) end += *end == '\\' && end[1] ? 2 : 1;
    return (token){STRING, at + 1, (size_t)(end - at - 1), *end ? end + 1 : end};
  }
  while (is_word(*at) && is_word(*end)) end++;
  return (token){is_word(*at) ? NAME : SIGN, at, (size_t)(end - at), end};
}

static bool is_start_of(token string, const char *topic) {
  return string.size > 0 && strncmp(topic, string.text, string.size) == 0 &&
         token_is(token_at(string.next), SIGN, ".");
}

bool rk_sources_emit(rk_value sources, const char *topic) {
  bool emits_variable = false, written = false;
  for (size_t i = 0; i < rk_map_count(sources); i++) {
    token callee = {END}; /* The token before this one, or before its bracket. */
    bool bracketed = false;
    for (token now = token_at(rk_map_at(sources, i).text); now.type != END;
         now = token_at(now.next)) {
      if (token_is(now, SIGN, "(")) {
        bracketed = true;
        continue;
      }
      bool emitted = token_is(callee, NAME, "emit") || token_is(callee, NAME, "notify");
      bool is_topic = token_is(now, STRING, topic);
      if (emitted && now.type == STRING && (is_topic || is_start_of(now, topic))) return true;
      emits_variable |= emitted && bracketed && now.type == NAME;
      written |= is_topic && !token_is(callee, NAME, "on");
      callee = now;
      bracketed = false;
    }
  }
  return emits_variable && written;
}

bool rk_sources_say(rk_value sources, const char *word) {
  for (size_t i = 0; i < rk_map_count(sources); i++)
    for (token now = token_at(rk_map_at(sources, i).text); now.type != END;
         now = token_at(now.next))
      if (token_is(now, NAME, word) || token_is(now, STRING, word)) return true;
  return false;
}
