#include "daemon/net/tcp_count.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

uint64_t rk_tcp_bytes_received(int fd) {
  struct tcp_info info = {0};
  getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
  return info.tcpi_bytes_received;
}
