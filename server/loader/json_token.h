/* JSON's tokens, and what people write by mistake among them. cJSON keeps no positions, so every
 * place in a message comes from here. Private to the JSON reader. */
#pragma once

#include <stddef.h>

typedef enum rk_json_token_type {
  RK_TOKEN_END,
  RK_TOKEN_OPEN,  /* { or [ */
  RK_TOKEN_CLOSE, /* } or ] */
  RK_TOKEN_COMMA,
  RK_TOKEN_COLON,
  RK_TOKEN_STRING,
  RK_TOKEN_UNCLOSED_STRING,
  RK_TOKEN_COMMENT,
  RK_TOKEN_WORD, /* Any other run of bytes: a number, a literal or a mistake. */
} rk_json_token_type;

typedef struct rk_json_token {
  rk_json_token_type type;
  size_t start, end;
} rk_json_token;

/* The first token at or after `offset`. */
rk_json_token rk_json_token_at(const char *text, size_t size, size_t offset);

/* The same, passing over comments. */
rk_json_token rk_json_code_at(const char *text, size_t size, size_t offset);
