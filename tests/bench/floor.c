/* The floor: what the sockets alone cost. It reads whatever arrives, and sends each connection 20
 * messages a second of the size given, from a 60 Hz timer. It parses no message and plays no game.
 *
 *   floor MESSAGE_BYTES */
#include "base/error.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { TICK_RATE = 60, TICKS_PER_SEND = 3, SOCKETS_MAX = 65536, MESSAGE_BYTES_MAX = 4096 };

typedef struct server {
  int epoll, listener, timer, highest_socket;
  bool open[SOCKETS_MAX];
  uint8_t frame[4 + MESSAGE_BYTES_MAX];
  size_t frame_bytes;
  uint64_t tick;
} server;

static int must(int result, const char *what) {
  if (result >= 0) return result;
  perror(what);
  exit(1);
}

static void watch(const server *self, int descriptor) {
  struct epoll_event event = {.events = EPOLLIN, .data.fd = descriptor};
  must(epoll_ctl(self->epoll, EPOLL_CTL_ADD, descriptor, &event), "epoll_ctl");
}

static void make_frame(server *self, size_t bytes) {
  bool is_long = bytes >= 126;
  self->frame[0] = 0x82;
  self->frame[1] = is_long ? 126 : (uint8_t)bytes;
  if (is_long) {
    self->frame[2] = (uint8_t)(bytes >> 8);
    self->frame[3] = (uint8_t)bytes;
  }
  self->frame_bytes = (is_long ? 4 : 2) + bytes;
}

static void start(server *self) {
  self->epoll = must(epoll_create1(0), "epoll_create1");
  self->listener = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  must(bind(self->listener, (struct sockaddr *)&address, size), "bind");
  must(listen(self->listener, SOMAXCONN), "listen");
  must(getsockname(self->listener, (struct sockaddr *)&address, &size), "getsockname");
  watch(self, self->listener);

  self->timer = must(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create");
  struct timespec step = {.tv_nsec = 1000000000 / TICK_RATE};
  must(timerfd_settime(self->timer, 0, &(struct itimerspec){step, step}, NULL), "timerfd_settime");
  watch(self, self->timer);

  printf("listening on http://127.0.0.1:%d\n", ntohs(address.sin_port));
  fflush(stdout);
}

static void admit(server *self) {
  int peer = must(accept4(self->listener, NULL, NULL, SOCK_NONBLOCK), "accept");
  RK_ASSERT(peer < SOCKETS_MAX);
  setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  watch(self, peer);
  if (peer > self->highest_socket) self->highest_socket = peer;
}

/* RFC 6455, section 4.2.2. The bots' request comes in one piece. */
static void shake_hands(int peer, const char *request) {
  static const char name[] = "Sec-WebSocket-Key: ";
  const char *key = strstr(request, name);
  RK_ASSERT(key);
  char text[256];
  unsigned char digest[SHA_DIGEST_LENGTH], accept[32];
  snprintf(text, sizeof text, "%.24s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key + strlen(name));
  EVP_EncodeBlock(accept, SHA1((unsigned char *)text, strlen(text), digest), sizeof digest);
  snprintf(text, sizeof text,
           "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
           "Sec-WebSocket-Accept: %s\r\n\r\n",
           accept);
  send(peer, text, strlen(text), MSG_NOSIGNAL);
}

static void drain(server *self, int peer) {
  char bytes[4096];
  ssize_t size = recv(peer, bytes, sizeof bytes - 1, 0);
  if (size > 0 && !self->open[peer]) {
    bytes[size] = '\0';
    shake_hands(peer, bytes);
    self->open[peer] = true;
  }
  if (size > 0 || (size < 0 && errno == EAGAIN)) return;
  self->open[peer] = false;
  close(peer);
}

/* A third of the connections are sent to on each tick, as when rooms take turns. */
static void tick(server *self) {
  uint64_t due = 0;
  must((int)read(self->timer, &due, sizeof due), "read");
  for (; due > 0; due--, self->tick++)
    for (int peer = self->tick % TICKS_PER_SEND; peer <= self->highest_socket;
         peer += TICKS_PER_SEND)
      if (self->open[peer]) send(peer, self->frame, self->frame_bytes, MSG_NOSIGNAL);
}

int main(int argc, char **argv) {
  long bytes = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  if (bytes < 1 || bytes > MESSAGE_BYTES_MAX) {
    fprintf(stderr, "usage: floor MESSAGE_BYTES (1 to %d)\n", MESSAGE_BYTES_MAX);
    return 2;
  }
  server self = {0};
  make_frame(&self, (size_t)bytes);
  start(&self);
  for (;;) {
    struct epoll_event events[256];
    int count = epoll_wait(self.epoll, events, 256, -1);
    for (int i = 0; i < count; i++) {
      int ready = events[i].data.fd;
      if (ready == self.listener)
        admit(&self);
      else if (ready == self.timer)
        tick(&self);
      else
        drain(&self, ready);
    }
  }
}
