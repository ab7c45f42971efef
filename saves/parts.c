#include "saves/parts.h"

#include <arpa/inet.h>
#include <string.h>

void rk_store_parts_add(rk_buffer *parts, rk_store_part part) {
  uint32_t frame[] = {htonl(part.number), htonl((uint32_t)part.size)};
  rk_buffer_append(parts, frame, sizeof frame);
  if (part.size) rk_buffer_append(parts, part.bytes, part.size);
}

bool rk_store_parts_next(rk_store_parts *rest, rk_store_part *part) {
  uint32_t frame[2];
  if (rest->size < sizeof frame) return false;
  memcpy(frame, rest->bytes, sizeof frame);
  *part = (rk_store_part){ntohl(frame[0]), rest->bytes + sizeof frame, ntohl(frame[1])};
  if (part->size > rest->size - sizeof frame) return false;
  *rest = (rk_store_parts){part->bytes + part->size, rest->size - sizeof frame - part->size};
  return true;
}
