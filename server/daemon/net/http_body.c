#include "daemon/net/http_body.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Chunks' framing may take this much, and as much again as the body may. */
enum { FRAMING_BYTES = 1024 };

static unsigned parse_chunks(const rk_buffer *sent, size_t bytes_max, rk_buffer *body) {
  if (sent->size > 2 * bytes_max + FRAMING_BYTES) return 413;
  for (size_t at = 0; at < sent->size;) {
    const char *line = (const char *)sent->bytes + at, *end = memchr(line, '\n', sent->size - at);
    if (!end) break;
    if (!isxdigit((unsigned char)*line)) return 400;
    unsigned long long size = strtoull(line, NULL, 16);
    if (size == 0) return 0; /* Trailers are left unread, since the connection then closes. */
    if (size > bytes_max - body->size) return 413;
    at += (size_t)(end + 1 - line) + size + 2;
    if (at > sent->size) break;
    if (memcmp(end + 1 + size, "\r\n", 2) != 0) return 400;
    rk_buffer_append(body, end + 1, size);
  }
  return RK_HTTP_BODY_INCOMPLETE;
}

unsigned rk_http_body_parse(const rk_http_head *request, const rk_buffer *sent, size_t bytes_max,
                            rk_buffer *body) {
  const char *coding = rk_http_head_header(request, "Transfer-Encoding");
  const char *length = rk_http_head_header(request, "Content-Length");
  body->size = 0;
  if (coding)
    return length || strcasecmp(coding, "chunked") != 0 ? 400 : parse_chunks(sent, bytes_max, body);
  if (!length) return 0;
  if (!*length || length[strspn(length, "0123456789")]) return 400;
  unsigned long long size = strtoull(length, NULL, 10);
  if (size > bytes_max) return 413;
  if (size > sent->size) return RK_HTTP_BODY_INCOMPLETE;
  if (size) rk_buffer_append(body, sent->bytes, size);
  return 0;
}
