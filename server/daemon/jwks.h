/* An account service's tokens: JWTs under RS256 or ES256, whose public keys it lists in a JSON Web
 * Key Set (RFC 7517). The set is read again every few minutes, and soon after a token names a key
 * that it lacks. While it cannot be read, the last good one stands. */
#pragma once

#include "daemon/log.h"
#include "daemon/net/fetcher.h"
#include "daemon/token.h"

typedef struct rk_jwks rk_jwks;

typedef struct rk_jwks_def {
  const char *source;            /* A file's path, or a URL. */
  const char *issuer, *audience; /* NULL takes any. */
  rk_fetcher *fetcher;           /* For a URL. */
  rk_logger *log;
  void (*refreshed)(void *context); /* A fetch has ended, well or not. */
  void *context;
} rk_jwks_def;

/* It fails for a file that holds no usable key. A URL is fetched in the background. */
rk_jwks *rk_jwks_create(const rk_jwks_def *def, rk_error *error);
void rk_jwks_destroy(rk_jwks *jwks);

/* Call it once a second. */
void rk_jwks_pulse(rk_jwks *jwks);

/* Whether the token's header names one of the two algorithms. */
bool rk_jwks_is_for(rk_value token);

/* As rk_token_read. RK_TOKEN_FOREIGN means that the set has no such key. */
rk_token_result rk_jwks_read(rk_jwks *jwks, rk_value token, double now_unix_seconds,
                             rk_value *claims, const char **why);

/* For a key that the set lacks: reads it again, unless that was done a moment ago. Returns whether
 * a fetch is under way, and so whether `refreshed` will be called. */
bool rk_jwks_refresh(rk_jwks *jwks);

/* Whether the last try to read the set failed. */
bool rk_jwks_is_away(const rk_jwks *jwks);
