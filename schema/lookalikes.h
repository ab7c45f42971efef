/* Characters that come with text pasted from a page, a chat or a word processor, and that pass for
 * ASCII or show nothing. A message must name one, since its reader cannot see what is wrong. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum rk_lookalike_kind {
  RK_NO_LOOKALIKE,
  RK_ODD_SPACE,
  RK_INVISIBLE,
  RK_CURLY_QUOTE,
  RK_ODD_SIGN, /* A dash, or a wide form of punctuation. */
} rk_lookalike_kind;

typedef struct rk_character {
  uint32_t point;
  size_t bytes; /* A byte that starts no UTF-8 character stands alone, as U+FFFD. */
  rk_lookalike_kind kind;
} rk_character;

/* The first character of the text. `size` is above 0. */
rk_character rk_character_at(const char *text, size_t size);

static inline bool rk_character_is_unseen(rk_character character) {
  return character.kind == RK_ODD_SPACE || character.kind == RK_INVISIBLE;
}

/* Writes "a curly quote (U+201C). Use a straight quote.", for a character that is a lookalike. */
void rk_lookalike_explain(rk_character character, rk_error *words);
