#include "tools/bench/link.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum { OP_BINARY = 2, OP_CLOSE = 8, OP_PING = 9, OP_PONG = 10, FINAL = 0x80, MASKED = 0x80 };
enum { HEAD_BYTES_MAX = 16 * 1024 };

struct rk_bot_link {
  uv_tcp_t tcp;
  uv_connect_t connect;
  rk_bot_link_def *def;
  void *context;
  rk_buffer request, unread, pieces;
  bool upgraded, closing;
  int code;
  char reason[128];
};

static void on_closed(uv_handle_t *handle) {
  rk_bot_link *link = handle->data;
  link->def->closed(link->context, link->code, link->reason);
  rk_buffer_free(&link->request);
  rk_buffer_free(&link->unread);
  rk_buffer_free(&link->pieces);
  free(link);
}

static void close_with(rk_bot_link *link, int code, const void *reason, size_t size) {
  if (link->closing) return;
  link->closing = true;
  link->code = code;
  /* The server's words reach a terminal, so only plain characters pass. */
  for (size_t i = 0; i < size && i + 1 < sizeof link->reason; i++) {
    char c = ((const char *)reason)[i];
    link->reason[i] = c >= ' ' && c <= '~' ? c : '?';
  }
  uv_close((uv_handle_t *)&link->tcp, on_closed);
}

void rk_bot_link_close(rk_bot_link *link, const char *reason) {
  close_with(link, 0, reason, strlen(reason));
}

static void write_all(rk_bot_link *link, const rk_buffer *bytes) {
  if (link->closing) return;
  uv_buf_t part = uv_buf_init((char *)bytes->bytes, (unsigned)bytes->size);
  int written = uv_try_write((uv_stream_t *)&link->tcp, &part, 1);
  link->def->bytes_out += bytes->size;
  /* Any other failure is left to the reading side, where a close frame may still give the cause. */
  if (written == UV_EAGAIN || (written >= 0 && (size_t)written < bytes->size))
    rk_bot_link_close(link, "the server stopped reading");
}

static void send_frame(rk_bot_link *link, int opcode, const uint8_t *bytes, size_t size) {
  /* Masks guard caches from scripts that choose their bytes, which bots do not. It is not zero, so
   * that the server still does the work of unmasking. */
  static const uint8_t mask[4] = {0x5a, 0xc3, 0x96, 0x3c};
  RK_ASSERT(size <= UINT16_MAX);
  rk_buffer *frame = &link->def->frame;
  uint8_t head[4] = {FINAL | opcode, MASKED | (size < 126 ? size : 126), size >> 8, size};
  frame->size = 0;
  rk_buffer_append(frame, head, size < 126 ? 2 : 4);
  rk_buffer_append(frame, mask, sizeof mask);
  uint8_t *payload = rk_buffer_extend(frame, size);
  for (size_t i = 0; i < size; i++) payload[i] = bytes[i] ^ mask[i % 4];
  write_all(link, frame);
}

void rk_bot_link_send(rk_bot_link *link, const void *bytes, size_t size) {
  send_frame(link, OP_BINARY, bytes, size);
}

static void take_payload(rk_bot_link *link, uint8_t first, const uint8_t *bytes, size_t size) {
  int opcode = first & 0x0f;
  if (opcode == OP_CLOSE && size >= 2) {
    close_with(link, bytes[0] << 8 | bytes[1], bytes + 2, size - 2);
  } else if (opcode == OP_CLOSE) {
    rk_bot_link_close(link, "the server closed the connection");
  } else if (opcode > OP_CLOSE) {
    if (opcode == OP_PING && size < 126) send_frame(link, OP_PONG, bytes, size);
  } else if (first & FINAL && link->pieces.size == 0) {
    link->def->message(link->context, bytes, size);
  } else {
    rk_buffer_append(&link->pieces, bytes, size);
    if (!(first & FINAL)) return;
    link->def->message(link->context, link->pieces.bytes, link->pieces.size);
    rk_buffer_free(&link->pieces);
  }
}

/* Each of these two answers how many bytes it used: none until the whole thing is there. */
static size_t take_frame(rk_bot_link *link, const uint8_t *bytes, size_t size) {
  if (size < 2) return 0;
  uint64_t length = bytes[1] & 0x7f;
  size_t head = length == 127 ? 10 : length == 126 ? 4 : 2;
  if (size < head) return 0;
  if (head > 2) length = 0;
  for (size_t i = 2; i < head; i++) length = length << 8 | bytes[i];
  if (length > RK_LINK_MESSAGE_BYTES_MAX - link->pieces.size) {
    rk_bot_link_close(link, "the server sent a message of more than 64 MiB");
    return 0;
  }
  if (size - head < length) return 0;
  take_payload(link, bytes[0], bytes + head, length);
  return head + length;
}

static size_t take_answer(rk_bot_link *link, const uint8_t *bytes, size_t size) {
  const uint8_t *end = memmem(bytes, size, "\r\n\r\n", 4);
  if (!end) {
    if (size > HEAD_BYTES_MAX) rk_bot_link_close(link, "the server does not speak HTTP");
    return 0;
  }
  if (end - bytes < 12 || memcmp(bytes + 8, " 101", 4) != 0) {
    close_with(link, 0, bytes, (const uint8_t *)memchr(bytes, '\r', size) - bytes);
    return 0;
  }
  link->upgraded = true;
  link->def->opened(link->context);
  return end + 4 - bytes;
}

static void on_alloc(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer) {
  (void)wanted;
  rk_bot_link_def *def = ((rk_bot_link *)handle->data)->def;
  *buffer = uv_buf_init(def->scratch, sizeof def->scratch);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
  rk_bot_link *link = stream->data;
  if (count < 0)
    rk_bot_link_close(link, count == UV_EOF ? "the server hung up" : uv_strerror((int)count));
  if (count <= 0) return;
  link->def->bytes_in += count;
  rk_buffer *unread = &link->unread;
  rk_buffer_append(unread, buffer->base, count);
  size_t at = 0;
  for (size_t used = 1; used && !link->closing; at += used)
    used = (link->upgraded ? take_frame : take_answer)(link, unread->bytes + at, unread->size - at);
  unread->size -= at;
  if (at) memmove(unread->bytes, unread->bytes + at, unread->size);
}

static void on_connect(uv_connect_t *request, int status) {
  rk_bot_link *link = request->handle->data;
  if (status == 0) status = uv_read_start(request->handle, on_alloc, on_read);
  if (status < 0) rk_bot_link_close(link, uv_strerror(status));
  write_all(link, &link->request);
}

rk_bot_link *rk_bot_link_open(rk_bot_link_def *def, const char *path, void *context) {
  rk_bot_link *link = rk_alloc(sizeof *link);
  link->def = def;
  link->context = context;
  rk_buffer_printf(&link->request,
                   "GET %s HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                   "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: cm9vbWtlZXAncyBib3RzLg==\r\n",
                   path, def->host);
  if (def->subprotocol)
    rk_buffer_printf(&link->request, "Sec-WebSocket-Protocol: %s\r\n", def->subprotocol);
  rk_buffer_printf(&link->request, "\r\n");

  uv_tcp_init(def->loop, &link->tcp);
  link->tcp.data = link;
  uv_tcp_nodelay(&link->tcp, 1);
  int status =
      uv_tcp_connect(&link->connect, &link->tcp, (struct sockaddr *)&def->address, on_connect);
  if (status < 0) rk_bot_link_close(link, uv_strerror(status));
  return link;
}
