/* It stands alone because the kernel's <linux/tcp.h> cannot be included beside libuv. */
#pragma once

#include <stdint.h>

/* All the bytes that the kernel has taken from a socket's peer, or 0 where it does not say. */
uint64_t rk_tcp_bytes_received(int fd);
