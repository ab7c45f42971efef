/* Preloaded into a daemon, it shows each peer at 127.0.0.N, but for 127.0.0.1, as 192.0.2.N. So a
 * test that never leaves loopback can meet the limits that spare it. */
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int getpeername(int fd, __SOCKADDR_ARG address, socklen_t *restrict size) {
  struct sockaddr_in *peer = address.__sockaddr_in__;
  int result = (int)syscall(SYS_getpeername, fd, peer, size);
  if (result != 0 || peer->sin_family != AF_INET) return result;
  uint32_t last = ntohl(peer->sin_addr.s_addr) % 256;
  if (last != 1) peer->sin_addr.s_addr = htonl(0xc0000200 + last);
  return 0;
}
