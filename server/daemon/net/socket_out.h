/* The writing half of a WebSocket, for socket.c alone. */
#pragma once

#include "daemon/net/socket_state.h"
#include "protocol/wire.h"

/* Each writes one frame, or keeps it until the kernel has room. A message has
 * RK_SOCKET_HEADROOM_BYTES free before it. Nothing is written after a close frame. */
void rk_socket_write_message(rk_socket *socket, uint8_t *bytes, size_t size);
void rk_socket_write_ping(rk_socket *socket);
void rk_socket_write_close(rk_socket *socket, rk_close code, const char *reason);

/* Sends the messages that were written while the sockets were corked. */
void rk_sockets_send_batch(rk_sockets *sockets);

/* Writes the frames that were kept, for as long as the kernel takes them. */
void rk_socket_flush(rk_socket *socket);
bool rk_socket_is_backed_up(const rk_socket *socket);

/* Breaks the connection. libwebsockets finds that out on a later turn of the loop. */
void rk_socket_cut(rk_socket *socket);
