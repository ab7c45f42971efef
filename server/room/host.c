#include "room/host.h"

#include <stdarg.h>
#include <stdio.h>

uint64_t rk_host_random(rk_host *host) { return rk_hash(host->random++, rk_nil()); }

uint64_t rk_host_key(const rk_host *host, rk_value game, rk_value name) {
  return rk_hash(rk_hash(host->def.seed, game), name);
}

void rk_host_log(const rk_host *host, const rk_room *room, rk_note level, const char *format, ...) {
  if (!host->def.hooks.log) return;
  char message[2 * sizeof(rk_error)];
  va_list args;
  va_start(args, format);
  (void)vsnprintf(message, sizeof message, format, args);
  va_end(args);
  host->def.hooks.log(host->def.hooks.context, room, level, message);
}

void rk_histogram_add(rk_histogram *histogram, uint64_t us) {
  size_t bucket = 0;
  while (bucket < RK_HISTOGRAM_BUCKETS - 1 && us > (uint64_t)250 << bucket) bucket++;
  histogram->buckets[bucket]++;
  histogram->count++;
  histogram->sum_us += us;
}

uint64_t rk_host_ask_store(rk_host *host, rk_room *room, rk_store_request taken_request) {
  taken_request.tag = host->next_tag++;
  taken_request.host = host->def.host;
  taken_request.lease_ms = host->def.lease_ms;
  if (room) rk_id_map_put(&host->rooms_by_tag, taken_request.tag, room);
  RK_PUSH(host->outbox, taken_request);
  return taken_request.tag;
}
