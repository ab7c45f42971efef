/* Requests that this process makes over HTTP: libcurl, driven by the loop. Nothing here blocks. */
#pragma once

#include "base/buffer.h"

#include <uv.h>

typedef struct rk_fetcher rk_fetcher;

typedef struct rk_fetched {
  long status;         /* 0 where no whole response came. */
  const char *problem; /* Why not. */
  const rk_buffer *body;
} rk_fetched;

/* All of it is copied. No redirect is followed. */
typedef struct rk_fetch_def {
  const char *url;
  const char *const *headers; /* A NULL ends them. May be NULL. */
  const rk_buffer *posted;    /* NULL for a GET. */
  long timeout_ms;
  size_t bytes_max; /* Of the response's body. With 0, it is read and thrown away. */
  /* Called once, and never from within rk_fetch. */
  void (*done)(void *context, const rk_fetched *fetched);
  void *context;
} rk_fetch_def;

/* Whether the text is an http:// or https:// URL. */
bool rk_is_http_url(const char *text);

rk_fetcher *rk_fetcher_create(uv_loop_t *loop);
void rk_fetch(rk_fetcher *fetcher, const rk_fetch_def *def);

/* Drops the requests that are under way, with no call of `done`. The loop must run once more. */
void rk_fetcher_destroy(rk_fetcher *fetcher);
