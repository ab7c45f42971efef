#include "room/internal.h"

#include <stdarg.h>
#include <stdio.h>

rk_keeper_def rk_keeper_defaults(void) {
  return (rk_keeper_def){.host.id = 1,
                         .lease_ms = 5000,
                         .pause_ms = 10000,
                         .empty_ms = 5000,
                         .rooms_max = 10000,
                         .new_rooms_per_minute = 30};
}

rk_keeper *rk_keeper_create(const rk_keeper_def *def, uint64_t now_us) {
  rk_keeper *keeper = rk_alloc(sizeof *keeper);
  keeper->def = *def;
  keeper->now_us = keeper->renewal_us = keeper->load.weighed_us = now_us;
  keeper->random = def->seed;
  keeper->next_tag = 1;
  keeper->away_since_us = RK_NEVER;
  return keeper;
}

void rk_keeper_destroy(rk_keeper *keeper) {
  if (!keeper) return;
  keeper->def.hooks.retired = NULL;
  while (keeper->rooms.count) rk_room_free(keeper->rooms.items[keeper->rooms.count - 1]);
  for (size_t i = 0; i < keeper->lobbies.count; i++) {
    rk_version_release(keeper, keeper->lobbies.items[i]->version);
    rk_lobby_destroy(keeper->lobbies.items[i]);
  }
  for (rk_store_request request; rk_keeper_take_request(keeper, &request);)
    rk_store_request_free(&request);
  rk_schedule_free(keeper);
  rk_unpacker_free(&keeper->unpacker);
  rk_id_map_free(&keeper->rooms_by_name);
  rk_id_map_free(&keeper->rooms_by_tag);
  rk_id_map_free(&keeper->rooms_by_epoch);
  rk_id_map_free(&keeper->holders);
  free(keeper->lobbies.items);
  free(keeper->rooms.items);
  free(keeper->outbox.items);
  free(keeper);
}

uint64_t rk_keeper_random(rk_keeper *keeper) { return rk_hash(keeper->random++, rk_nil()); }

uint64_t rk_keeper_key(const rk_keeper *keeper, rk_value game, rk_value name) {
  return rk_hash(rk_hash(keeper->def.seed, game), name);
}

void rk_keeper_log(const rk_keeper *keeper, const rk_room *room, rk_note level, const char *format,
                   ...) {
  if (!keeper->def.hooks.log) return;
  char message[2 * sizeof(rk_error)];
  va_list args;
  va_start(args, format);
  (void)vsnprintf(message, sizeof message, format, args);
  va_end(args);
  keeper->def.hooks.log(keeper->def.hooks.context, room, level, message);
}

void rk_keeper_enlist(rk_keeper *keeper, rk_room *room) {
  uint64_t key = rk_keeper_key(keeper, room->game, room->id);
  room->same_hash = rk_id_map_get(&keeper->rooms_by_name, key);
  rk_id_map_put(&keeper->rooms_by_name, key, room);
  room->index = keeper->rooms.count;
  RK_PUSH(keeper->rooms, room);
}

void rk_keeper_delist(rk_keeper *keeper, rk_room *room) {
  uint64_t key = rk_keeper_key(keeper, room->game, room->id);
  rk_room *first = rk_id_map_get(&keeper->rooms_by_name, key), **place = &first;
  while (*place != room) place = &(*place)->same_hash;
  *place = room->same_hash;
  rk_id_map_put(&keeper->rooms_by_name, key, first);
  rk_room *moved = keeper->rooms.items[--keeper->rooms.count];
  keeper->rooms.items[room->index] = moved;
  moved->index = room->index;
}

rk_room *rk_keeper_find(const rk_keeper *keeper, const char *game, const char *id) {
  uint64_t key = rk_keeper_key(keeper, rk_text_view(game), rk_text_view(id));
  rk_room *room = rk_id_map_get(&keeper->rooms_by_name, key);
  while (room && !(rk_text_is(room->game, game) && rk_text_is(room->id, id)))
    room = room->same_hash;
  return room;
}

rk_room *rk_keeper_room_at(const rk_keeper *keeper, size_t index) {
  return index < keeper->rooms.count ? keeper->rooms.items[index] : NULL;
}

rk_version *rk_version_create(const rk_edition *edition) {
  rk_version *version = rk_alloc(sizeof *version);
  version->edition = edition;
  version->catalog = rk_catalog_create(edition->game, edition->rules, edition->page_sources);
  return version;
}

static void retire(const rk_keeper *keeper, const rk_edition *edition) {
  if (keeper->def.hooks.retired) keeper->def.hooks.retired(keeper->def.hooks.context, edition);
}

void rk_version_release(rk_keeper *keeper, rk_version *version) {
  if (--version->users) return;
  rk_catalog_destroy(version->catalog);
  if (version->served) retire(keeper, version->edition);
  free(version);
}

static void take_rules(rk_room *room, const rk_edition *edition) {
  if (!room->world) return;
  rk_world_set_rules(room->world, edition->rules);
  rk_recording_rules(&room->recording, edition->bundle, edition->hash);
}

static bool is_same_to_pages(const rk_edition *a, const rk_edition *b) {
  rk_value first = rk_rules_predicted_order(a->rules), second = rk_rules_predicted_order(b->rules);
  bool same = rk_equal(first, second) && rk_equal(a->page_sources, b->page_sources);
  rk_release(first);
  rk_release(second);
  return same;
}

static void swap_rules(rk_keeper *keeper, rk_version *version, const rk_edition *edition) {
  const rk_edition *before = version->edition;
  rk_catalog *old_catalog = NULL;
  if (!is_same_to_pages(before, edition)) {
    old_catalog = version->catalog;
    version->catalog = rk_catalog_create(edition->game, edition->rules, edition->page_sources);
  }
  version->edition = edition;
  for (size_t i = 0; i < keeper->rooms.count; i++) {
    rk_room *room = keeper->rooms.items[i];
    if (room->version != version) continue;
    take_rules(room, edition);
    if (room->stream && old_catalog) rk_stream_set_catalog(room->stream, version->catalog);
  }
  if (old_catalog) rk_catalog_destroy(old_catalog);
  if (before != edition) retire(keeper, before);
}

void rk_room_set_edition(rk_room *room, const rk_edition *edition) {
  RK_ASSERT(room->pinned && edition->game == room->version->edition->game);
  room->version->edition = edition;
  take_rules(room, edition);
}

void rk_keeper_serve(rk_keeper *keeper, const rk_edition *edition) {
  const char *game = rk_game_name(edition->game);
  rk_lobby *lobby = rk_lobby_find(keeper, game);
  if (!lobby) lobby = rk_lobby_create(keeper, game);
  rk_version *before = lobby->version;
  if (before && before->edition->game == edition->game) {
    swap_rules(keeper, before, edition);
    return;
  }
  lobby->version = rk_version_create(edition);
  lobby->version->served = true;
  lobby->version->users++;
  if (!before) return;
  for (size_t i = 0; i < keeper->rooms.count; i++) {
    rk_room *room = keeper->rooms.items[i];
    if (room->version != before) continue;
    if (room->state == RK_ROOM_CLAIMING)
      rk_room_set_version(room, lobby->version);
    else
      rk_room_hand_over(room);
  }
  rk_version_release(keeper, before);
}

rk_room *rk_keeper_open(rk_keeper *keeper, const rk_edition *edition, const char *id,
                        uint64_t seed) {
  if (rk_keeper_find(keeper, rk_game_name(edition->game), id)) return NULL;
  rk_value name = rk_text(id);
  rk_room *room = rk_room_create(keeper, rk_version_create(edition), name, seed);
  rk_release(name);
  room->pinned = true;
  return room;
}

void rk_keeper_advance(rk_keeper *keeper, uint64_t now_us) {
  rk_keeper_set_time(keeper, now_us);
  rk_leases_run(keeper);
  rk_schedule_run(keeper);
  rk_load_weigh(keeper);
}

uint64_t rk_keeper_wake_us(const rk_keeper *keeper) {
  uint64_t leases = rk_leases_wake_us(keeper), rooms = rk_schedule_wake_us(keeper);
  return leases < rooms ? leases : rooms;
}

void rk_keeper_drain(rk_keeper *keeper, uint64_t now_us) {
  rk_keeper_set_time(keeper, now_us);
  keeper->draining = true;
  for (size_t i = 0; i < keeper->rooms.count; i++) {
    rk_waiting_close(keeper->rooms.items[i], RK_CLOSE_RESTARTING, NULL);
    rk_room_hand_over(keeper->rooms.items[i]);
  }
}

const char *rk_keeper_unready(const rk_keeper *keeper) {
  if (keeper->draining) return "the host is stopping";
  return keeper->away_since_us == RK_NEVER ? NULL : "the store is away";
}

void rk_histogram_add(rk_histogram *histogram, uint64_t us) {
  size_t bucket = 0;
  while (bucket < RK_HISTOGRAM_BUCKETS - 1 && us > (uint64_t)250 << bucket) bucket++;
  histogram->buckets[bucket]++;
  histogram->count++;
  histogram->sum_us += us;
}

rk_keeper_stats rk_keeper_read_stats(const rk_keeper *keeper) {
  rk_keeper_stats stats = keeper->stats;
  stats.load = keeper->load.total;
  for (size_t i = 0; i < keeper->rooms.count; i++) {
    const rk_room *room = keeper->rooms.items[i];
    stats.rooms += room->world != NULL;
    stats.rooms_paused += room->paused;
    stats.rooms_slowed += room->pace.slowed;
    uint64_t age_us = room->checkpoint.in_flight ? keeper->now_us - room->checkpoint.made_us : 0;
    if (age_us > stats.checkpoint_age_us) stats.checkpoint_age_us = age_us;
    for (size_t j = 0; j < room->seats.count; j++) {
      const rk_seat *seat = room->seats.items[j];
      if (seat->state != RK_SEAT_PLAYING) continue;
      stats.players_connected += seat->link != NULL;
      stats.players_dropped += seat->link == NULL;
    }
  }
  return stats;
}
