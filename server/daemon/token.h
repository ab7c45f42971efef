/* Players' tokens: JWTs under HS256. jwks.h has those of an account service. */
#pragma once

#include "base/value.h"
#include "protocol/wire.h"
#include "saves/request.h"

enum {
  RK_SECRET_BYTES_MAX = 4096,
  RK_SECRET_BYTES_ADVISED = 32,
  RK_SIGNATURE_TEXT_BYTES = 44, /* With its NUL. */
  RK_GUEST_ID_BYTES = 23,       /* With its NUL. */
};

typedef struct rk_key {
  const uint8_t *bytes;
  size_t size;
} rk_key;

/* Appends the secret in a file, without the line ending that an editor leaves after it. */
bool rk_secret_read(const char *path, rk_buffer *secret, rk_error *error);

/* HMAC-SHA256 of the bytes, in base64url. */
void rk_sign(rk_key key, const char *bytes, size_t size, char signature[RK_SIGNATURE_TEXT_BYTES]);

/* Takes the same time however much of `signature` is right. */
bool rk_is_signed(rk_key key, const char *bytes, size_t size, const char *signature);

/* Whether a token's `sub` may be this. */
bool rk_is_player_id(rk_value id);
void rk_new_guest_id(char id[RK_GUEST_ID_BYTES]);

/* Appends a token that holds the map `claims`. */
void rk_token_write(rk_key key, rk_value claims, rk_buffer *token);

/* Appends the bytes of unpadded base64, in either alphabet. Returns false for any other text. */
bool rk_base64_read(const char *text, size_t length, rk_buffer *out);

/* Gives the caller a token's header or claims, or nil where that part is not base64 of JSON. */
rk_value rk_token_part(const char *text, size_t length);

/* NULL, or why a token with a good signature is refused, whatever its algorithm. */
const char *rk_token_judge(rk_value header, rk_value claims, double now_unix_seconds);

typedef enum rk_token_result {
  RK_TOKEN_GOOD,
  RK_TOKEN_FOREIGN, /* Not signed with this key. Nothing in it has been parsed. */
  RK_TOKEN_REFUSED,
} rk_token_result;

/* For a good token, gives its claims, whose `sub` is a player's id. Otherwise `why` is a few fixed
 * words for the player. */
rk_token_result rk_token_read(rk_key key, rk_value token, double now_unix_seconds, rk_value *claims,
                              const char **why);
