/* The body of an HTTP/1 request, by its Content-Length or in chunks (RFC 9112, 6.3 and 7.1). */
#pragma once

#include "base/buffer.h"
#include "daemon/net/http_head.h"

enum { RK_HTTP_BODY_INCOMPLETE = 100 };

/* Reads the body from all the bytes that have followed the head, into `body`, which it first
 * empties. Returns 0, RK_HTTP_BODY_INCOMPLETE, or the status with which to refuse the request. */
unsigned rk_http_body_parse(const rk_http_head *request, const rk_buffer *sent, size_t bytes_max,
                            rk_buffer *body);
