/* Addresses as operators write them and as peers have them. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

enum { RK_IP_TEXT_BYTES = 46, RK_ENDPOINT_TEXT_BYTES = 264, RK_NETWORKS_MAX = 64 };

/* IPv6, with IPv4 mapped into it. */
typedef struct rk_ip {
  uint8_t bytes[16];
} rk_ip;

typedef struct rk_endpoint {
  char host[256];
  unsigned port;
} rk_endpoint;

typedef struct rk_networks {
  struct {
    rk_ip first;
    unsigned bits;
  } items[RK_NETWORKS_MAX];
  size_t count;
} rk_networks;

bool rk_ip_parse(const char *text, size_t size, rk_ip *ip);
const char *rk_ip_format(rk_ip ip, char text[RK_IP_TEXT_BYTES]);
bool rk_ip_is_loopback(rk_ip ip);

/* A socket of another family, such as a Unix one, is on this machine and so counts as loopback. */
rk_ip rk_ip_of(const struct sockaddr_storage *address);

/* What limits by address count: an IPv4 address, or an IPv6 /64, since that is what one subscriber
 * is given. Loopback is 0, which they spare. */
uint64_t rk_ip_origin(rk_ip ip);

/* HOST:PORT, or [HOST]:PORT for IPv6. */
bool rk_endpoint_parse(const char *text, rk_endpoint *endpoint);
const char *rk_endpoint_format(const rk_endpoint *endpoint, char text[RK_ENDPOINT_TEXT_BYTES]);

/* Adds an address, or a network such as 10.0.0.0/8. */
bool rk_networks_add(rk_networks *networks, const char *text);
bool rk_networks_have(const rk_networks *networks, rk_ip ip);

/* A listening socket, or -1. `flag` is the one that the message tells the operator to change. */
int rk_listen(const rk_endpoint *endpoint, const char *flag, rk_error *error);

/* Where a socket is bound. */
rk_endpoint rk_bound_endpoint(int fd, rk_ip *ip);
