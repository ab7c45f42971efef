/* Frames are written straight from the caller, which costs half of waiting for a writeable
 * callback. libwebsockets keeps the rest of one frame that the kernel would not take, and a second
 * write before that has gone would corrupt the stream, so later frames wait in the backlog.
 *
 * While the sockets are corked, messages are framed here and gathered in a batch. libwebsockets
 * does not run meanwhile, so no frame of its own can come between.
 *
 * The close frame is one of these frames. libwebsockets' own closing loses the code behind a
 * partial write, and lets a ping from the peer write over it. */
#include "daemon/net/socket_out.h"

#include "base/text.h"

#include <libwebsockets.h>
#include <string.h>

_Static_assert(LWS_PRE <= RK_SOCKET_HEADROOM_BYTES, "a frame's header must fit in the headroom");

enum { REASON_BYTES_MAX = 123, BATCHED_BYTES_MAX = 4096 };

/* In the backlog, it is followed by the headroom and the payload. */
typedef struct waiting_frame {
  size_t size;
  enum lws_write_protocol kind;
} waiting_frame;

bool rk_socket_is_backed_up(const rk_socket *socket) {
  return !socket->open || socket->backlog.size || lws_partial_buffered(socket->wsi);
}

void rk_socket_cut(rk_socket *socket) {
  socket->mute = true;
  rk_buffer_free(&socket->backlog);
  socket->backlog_at = 0;
  if (socket->open) shutdown(socket->fd, SHUT_RDWR);
}

static void write_now(rk_socket *socket, uint8_t *bytes, waiting_frame frame) {
  if (lws_write(socket->wsi, bytes, frame.size, frame.kind) < 0) rk_socket_cut(socket);
}

static void keep_for_later(rk_socket *socket, const uint8_t *bytes, waiting_frame frame) {
  rk_buffer *backlog = &socket->backlog;
  if (socket->backlog_at > backlog->size / 2) {
    backlog->size -= socket->backlog_at;
    memmove(backlog->bytes, backlog->bytes + socket->backlog_at, backlog->size);
    socket->backlog_at = 0;
  }
  rk_buffer_append(backlog, &frame, sizeof frame);
  rk_buffer_extend(backlog, RK_SOCKET_HEADROOM_BYTES);
  rk_buffer_append(backlog, bytes, frame.size);
  if (frame.size > socket->backlog_largest) socket->backlog_largest = frame.size;
  if (backlog->size - socket->backlog_at > RK_SOCKET_BACKLOG_BYTES_MAX + socket->backlog_largest) {
    socket->overflowed = true;
    rk_socket_cut(socket);
  }
}

/* The rest is part of a frame, so libwebsockets is given it as plain bytes. */
static void finish_batched(void *owner, uint8_t *unsent, size_t size) {
  rk_socket *socket = owner;
  socket->batched = false;
  if (size) write_now(socket, unsent, (waiting_frame){size, LWS_WRITE_HTTP});
}

void rk_sockets_send_batch(rk_sockets *sockets) {
  if (sockets->batch) rk_send_batch_submit(sockets->batch, finish_batched);
}

static bool add_to_batch(rk_socket *socket, const uint8_t *bytes, size_t size) {
  enum { FINAL_BINARY = 0x82, TWO_BYTE_LENGTH = 126 };
  rk_sockets *sockets = socket->sockets;
  if (!sockets->corked || socket->dialled || size > BATCHED_BYTES_MAX) return false;
  size_t head_bytes = size < TWO_BYTE_LENGTH ? 2 : 4;
  uint8_t *frame = rk_send_batch_add(sockets->batch, socket->fd, head_bytes + size, socket);
  if (!frame) {
    rk_sockets_send_batch(sockets);
    return false;
  }
  frame[0] = FINAL_BINARY;
  frame[1] = size < TWO_BYTE_LENGTH ? (uint8_t)size : TWO_BYTE_LENGTH;
  if (size >= TWO_BYTE_LENGTH) {
    frame[2] = (uint8_t)(size >> 8);
    frame[3] = (uint8_t)size;
  }
  memcpy(frame + head_bytes, bytes, size);
  socket->batched = true;
  return true;
}

static void write_frame(rk_socket *socket, uint8_t *bytes, waiting_frame frame) {
  if (socket->batched) rk_sockets_send_batch(socket->sockets);
  if (socket->mute) return;
  if (rk_socket_is_backed_up(socket))
    keep_for_later(socket, bytes, frame);
  else if (frame.kind != LWS_WRITE_BINARY || !add_to_batch(socket, bytes, frame.size))
    write_now(socket, bytes, frame);
}

void rk_socket_flush(rk_socket *socket) {
  socket->stalled_seconds = 0;
  while (socket->backlog_at < socket->backlog.size) {
    if (lws_partial_buffered(socket->wsi)) return;
    waiting_frame frame;
    uint8_t *start = socket->backlog.bytes + socket->backlog_at;
    memcpy(&frame, start, sizeof frame);
    socket->backlog_at += sizeof frame + RK_SOCKET_HEADROOM_BYTES + frame.size;
    write_now(socket, start + sizeof frame + RK_SOCKET_HEADROOM_BYTES, frame);
  }
  rk_buffer_free(&socket->backlog);
  socket->backlog_at = socket->backlog_largest = 0;
}

void rk_socket_write_message(rk_socket *socket, uint8_t *bytes, size_t size) {
  write_frame(socket, bytes, (waiting_frame){size, LWS_WRITE_BINARY});
}

/* It has a byte in it, because libwebsockets does not report an empty pong. */
void rk_socket_write_ping(rk_socket *socket) {
  uint8_t frame[RK_SOCKET_HEADROOM_BYTES + 1] = {0};
  write_frame(socket, frame + RK_SOCKET_HEADROOM_BYTES, (waiting_frame){1, LWS_WRITE_PING});
}

/* libwebsockets has no public way to write this one frame, so it is given the bytes. Between hosts
 * the mask is all zeros: masks guard against scripts in browsers. */
void rk_socket_write_close(rk_socket *socket, rk_close code, const char *reason) {
  enum { FINAL_CLOSE = 0x88, MASKED = 0x80, HEAD_BYTES = 2, MASK_BYTES = 4, CODE_BYTES = 2 };
  uint8_t room[RK_SOCKET_HEADROOM_BYTES + HEAD_BYTES + MASK_BYTES + CODE_BYTES + REASON_BYTES_MAX] =
      {0};
  size_t size = strnlen(reason, REASON_BYTES_MAX);
  /* A browser answers a reason that is not UTF-8 by failing the connection, code and all. */
  while (!rk_is_utf8(reason, size)) size--;
  uint8_t *frame = room + RK_SOCKET_HEADROOM_BYTES;
  uint8_t *payload = frame + HEAD_BYTES + (socket->dialled ? MASK_BYTES : 0);
  frame[0] = FINAL_CLOSE;
  frame[1] = (uint8_t)((CODE_BYTES + size) | (socket->dialled ? MASKED : 0));
  payload[0] = (uint8_t)(code >> 8);
  payload[1] = (uint8_t)code;
  memcpy(payload + CODE_BYTES, reason, size);
  write_frame(socket, frame,
              (waiting_frame){(size_t)(payload - frame) + CODE_BYTES + size, LWS_WRITE_HTTP});
  socket->mute = true;
}
