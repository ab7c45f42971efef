#include "daemon/net/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IPV4_AT = 12, PORT_MAX = 65535 };

static const rk_ip ipv4_prefix = {{[10] = 0xff, [11] = 0xff}};
static const rk_ip ipv6_loopback = {{[15] = 1}};

static bool is_ipv4(rk_ip ip) { return !memcmp(ip.bytes, ipv4_prefix.bytes, IPV4_AT); }

static bool parse_digits(const char *text, unsigned max, unsigned *number) {
  size_t digits = strspn(text, "0123456789");
  if (!digits || digits > 5 || text[digits]) return false;
  *number = (unsigned)strtoul(text, NULL, 10);
  return *number <= max;
}

bool rk_ip_parse(const char *text, size_t size, rk_ip *ip) {
  char copy[RK_IP_TEXT_BYTES] = "";
  if (size >= sizeof copy) return false;
  memcpy(copy, text, size);
  *ip = ipv4_prefix;
  return inet_pton(AF_INET, copy, ip->bytes + IPV4_AT) == 1 ||
         inet_pton(AF_INET6, copy, ip->bytes) == 1;
}

const char *rk_ip_format(rk_ip ip, char text[RK_IP_TEXT_BYTES]) {
  return is_ipv4(ip) ? inet_ntop(AF_INET, ip.bytes + IPV4_AT, text, RK_IP_TEXT_BYTES)
                     : inet_ntop(AF_INET6, ip.bytes, text, RK_IP_TEXT_BYTES);
}

bool rk_ip_is_loopback(rk_ip ip) {
  return is_ipv4(ip) ? ip.bytes[IPV4_AT] == 127 : !memcmp(&ip, &ipv6_loopback, sizeof ip);
}

rk_ip rk_ip_of(const struct sockaddr_storage *address) {
  rk_ip ip = ipv4_prefix;
  if (address->ss_family == AF_INET)
    memcpy(ip.bytes + IPV4_AT, &((const struct sockaddr_in *)address)->sin_addr, 4);
  else if (address->ss_family == AF_INET6)
    memcpy(ip.bytes, &((const struct sockaddr_in6 *)address)->sin6_addr, sizeof ip.bytes);
  else
    ip = ipv6_loopback;
  return ip;
}

uint64_t rk_ip_origin(rk_ip ip) {
  if (rk_ip_is_loopback(ip)) return 0;
  uint64_t origin;
  memcpy(&origin, ip.bytes + (is_ipv4(ip) ? 8 : 0), sizeof origin);
  /* Neighbours differ in the highest bits alone, which tables pass over. Each step here can be
   * undone, so no two origins become one. */
  origin = (origin ^ origin >> 32) * 0x9e3779b97f4a7c15U;
  return origin ? origin ^ origin >> 32 : 1;
}

bool rk_endpoint_parse(const char *text, rk_endpoint *endpoint) {
  const char *colon = strrchr(text, ':');
  *endpoint = (rk_endpoint){0};
  if (!colon || !parse_digits(colon + 1, PORT_MAX, &endpoint->port)) return false;
  size_t size = (size_t)(colon - text);
  bool bracketed = size >= 2 && text[0] == '[' && colon[-1] == ']';
  if (bracketed) size -= 2;
  if (!size || size >= sizeof endpoint->host) return false;
  memcpy(endpoint->host, text + bracketed, size);
  for (const char *at = endpoint->host; *at; at++)
    if (!isalnum((unsigned char)*at) && !strchr(bracketed ? ".:%-_" : ".-_", *at)) return false;
  return true;
}

const char *rk_endpoint_format(const rk_endpoint *endpoint, char text[RK_ENDPOINT_TEXT_BYTES]) {
  snprintf(text, RK_ENDPOINT_TEXT_BYTES, strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u",
           endpoint->host, endpoint->port);
  return text;
}

bool rk_networks_add(rk_networks *networks, const char *text) {
  size_t size = strcspn(text, "/");
  unsigned width = memchr(text, ':', size) ? 128 : 32, bits = width;
  rk_ip first;
  if (networks->count == RK_NETWORKS_MAX || !rk_ip_parse(text, size, &first) ||
      (text[size] && !parse_digits(text + size + 1, width, &bits)))
    return false;
  networks->items[networks->count].first = first;
  networks->items[networks->count++].bits = bits + 128 - width;
  return true;
}

bool rk_networks_have(const rk_networks *networks, rk_ip ip) {
  for (size_t i = 0; i < networks->count; i++) {
    const uint8_t *first = networks->items[i].first.bytes;
    unsigned whole = networks->items[i].bits / 8, rest = networks->items[i].bits % 8;
    if (!memcmp(first, ip.bytes, whole) &&
        (!rest || !((first[whole] ^ ip.bytes[whole]) >> (8 - rest))))
      return true;
  }
  return false;
}

/* Returns the socket, or minus the errno. */
static int listen_at(const struct addrinfo *address) {
  int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return -errno;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0) return fd;
  int cause = errno;
  close(fd);
  return -cause;
}

static const char *listen_trouble(int cause) {
  switch (cause) {
    case EADDRINUSE: return "the port is already in use. Stop the program that has it, or pass";
    case EADDRNOTAVAIL: return "this machine has no such address. Pass";
    case EACCES: return "this user may not take that port. Use socket activation, or pass";
    default: return NULL;
  }
}

int rk_listen(const rk_endpoint *endpoint, const char *flag, rk_error *error) {
  char port[8], text[RK_ENDPOINT_TEXT_BYTES];
  snprintf(port, sizeof port, "%u", endpoint->port);
  rk_endpoint_format(endpoint, text);
  struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
  int status = getaddrinfo(endpoint->host, port, &hints, &found);
  if (status != 0) {
    rk_fail(error, "cannot listen on %s: %s. Pass another %s.", text, gai_strerror(status), flag);
    return -1;
  }
  /* A name such as localhost may lead with a family that this machine has switched off. */
  int fd = -EADDRNOTAVAIL;
  for (struct addrinfo *each = found; each && (fd == -EADDRNOTAVAIL || fd == -EAFNOSUPPORT);
       each = each->ai_next)
    fd = listen_at(each);
  freeaddrinfo(found);
  if (fd >= 0) return fd;
  const char *trouble = listen_trouble(-fd);
  if (trouble)
    rk_fail(error, "cannot listen on %s: %s another %s.", text, trouble, flag);
  else
    rk_fail(error, "cannot listen on %s: %s.", text, strerror(-fd));
  return -1;
}

rk_endpoint rk_bound_endpoint(int fd, rk_ip *ip) {
  union {
    struct sockaddr any;
    struct sockaddr_storage stored;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
  } address = {.stored = {0}};
  getsockname(fd, &address.any, &(socklen_t){sizeof address});
  rk_endpoint endpoint = {0};
  if (address.any.sa_family == AF_INET) endpoint.port = ntohs(address.v4.sin_port);
  if (address.any.sa_family == AF_INET6) endpoint.port = ntohs(address.v6.sin6_port);
  *ip = rk_ip_of(&address.stored);
  rk_ip_format(*ip, endpoint.host);
  return endpoint;
}
