#include "room/checkpoint.h"

#include "mechanics/characters/characters.h"
#include "mechanics/engine.h"
#include "room/charter.h"
#include "room/command_queue.h"
#include "room/play.h"
#include "room/postbox.h"
#include "room/record.h"
#include "room/room_state.h"
#include "room/seat.h"
#include "room/tickets.h"

enum { RETRY_FIRST_MS = 50, RETRY_LAST_MS = 1000 };

static rk_value player_record(const rk_seat *seat) {
  rk_world *world = seat->room->world;
  const rk_entity *character = rk_entity_find(world, seat->character);
  rk_value saved = seat->state == RK_SEAT_PLAYING && character ? rk_character_save(world, character)
                                                               : rk_retain(seat->last);
  if (rk_is_nil(saved)) return saved;
  rk_value record = rk_map(), commands = rk_sessions_save(&seat->sessions);
  rk_map_set(&record, "character", saved);
  if (!rk_is_nil(commands)) rk_map_set(&record, "commands", commands);
  return record;
}

/* A player who stays, and whose record the store has already, is left out. One whom the room lets
 * go is written even if unchanged, since `roomkeep prune` takes her record's age for her absence.
 */
static bool add_player(rk_store_request *request, rk_seat *seat, rk_error *error) {
  if (seat->state != RK_SEAT_PLAYING && seat->state != RK_SEAT_LEFT) return true;
  rk_store_player player = {.release = seat->state == RK_SEAT_LEFT};
  rk_value record = player_record(seat);
  bool written =
      !rk_is_nil(record) && (player.release || request->release || !rk_same(record, seat->stored));
  if (written) rk_replace(&seat->stored, rk_retain(record));
  rk_release(record);
  if (written && !rk_record_encode(seat->stored, &player.record, error)) {
    rk_buffer_free(&player.record);
    return rk_fail(error, "player \"%s\": %s", seat->player.text, error->message);
  }
  if (!written && !player.release) return true;
  if (player.release) seat->state = RK_SEAT_RELEASING;
  RK_STORE_SET(player.id, seat->player.text);
  RK_PUSH(request->players, player);
  return true;
}

/* A room that keeps nothing goes with the checkpoint that closes it. */
static bool write_expiry(rk_room *room, rk_store_request *request, rk_error *error) {
  request->clear = request->drop_parts = true;
  if (!room->world) return true;
  rk_value save = rk_engine_save(room->world, false);
  bool counted = rk_charter_expire(room, save, error);
  rk_release(save);
  return counted;
}

static bool write_room(rk_room *room, rk_store_request *request, rk_error *error) {
  rk_door *door = &room->door;
  rk_room_writer *writer = &room->checkpoint.writer;
  bool hand_over = request->release && room->ending == RK_END_HAND_OVER;
  if (request->release && !hand_over && (!room->world || room->kind->keep_seconds == 0))
    return write_expiry(room, request, error);
  writer->charter = rk_charter_now(room);
  if (!room->settings->save_world && (door->changed || !rk_equal(writer->charter, door->written)))
    writer->written = false;
  rk_replace(&door->written, writer->charter);
  door->changed = false;
  return rk_room_write(writer, room->world, hand_over, request, error);
}

static bool fill(rk_room *room, rk_store_request *request, rk_error *error) {
  bool encoded = write_room(room, request, error);
  /* A room that is released loses its tickets with its lease. */
  if (room->has_queues && !request->release) rk_tickets_write(room, &room->door.unsaved);
  request->passage = room->door.unsaved;
  room->door.unsaved = (rk_store_passage){0};
  for (size_t i = 0; encoded && i < room->seats.count; i++)
    encoded = add_player(request, room->seats.items[i], error);
  return encoded && (!room->world || rk_postbox_fill(room, &request->post, error));
}

static bool has_news(const rk_room *room) {
  for (size_t i = 0; i < room->seats.count; i++)
    if (room->seats.items[i]->state == RK_SEAT_LEFT) return true;
  return room->checkpoint.forced || rk_postbox_has_news(room) || room->door.changed ||
         !rk_store_passage_is_empty(&room->door.unsaved) ||
         (room->has_queues && rk_tickets_changed(room)) ||
         room->checkpoint.revision != rk_world_revision(room->world);
}

static void pay_owed(rk_room *room, uint64_t seq) {
  for (size_t i = 0; i < room->seats.count; i++)
    rk_command_queue_committed(room->seats.items[i], seq);
}

void rk_checkpoint_send(rk_room *room) {
  room->retry_us = RK_NEVER;
  room->tag = rk_host_ask_store(room->host, room, rk_store_request_copy(&room->checkpoint.request));
}

bool rk_checkpoint_start(rk_room *room, rk_error *error) {
  rk_checkpoint *checkpoint = &room->checkpoint;
  bool last = room->state == RK_ROOM_CLOSING;
  if (checkpoint->in_flight || !(last || checkpoint->wanted)) return true;
  /* A party must not be released before its passes can be written. */
  if (room->door.seeking && !(last && room->ending == RK_END_ABANDON)) return true;

  rk_store_request request = rk_room_request(room, RK_STORE_COMMIT);
  request.release = last;
  if (last ? room->ending != RK_END_ABANDON : has_news(room)) {
    if (!fill(room, &request, error)) {
      rk_store_request_free(&request);
      return false;
    }
    checkpoint->revision = room->world ? rk_world_revision(room->world) : 0;
    checkpoint->tick = room->world ? rk_world_tick(room->world) : 0;
  }
  checkpoint->wanted = checkpoint->forced = false;
  if (!last && !request.record.size && !request.clear && !request.players.count &&
      !rk_post_writes(&request.post) && rk_store_passage_is_empty(&request.passage)) {
    /* The store already holds all that the waiting commands wrote. */
    pay_owed(room, UINT64_MAX);
    return true;
  }
  request.seq = ++checkpoint->seq;
  checkpoint->request = request;
  checkpoint->in_flight = true;
  checkpoint->made_us = room->host->now_us;
  checkpoint->backoff_us = RETRY_FIRST_MS * RK_MS;
  rk_recording_flush(&room->recording);
  rk_checkpoint_send(room);
  return true;
}

void rk_checkpoint_forget(rk_room *room) {
  rk_checkpoint *checkpoint = &room->checkpoint;
  if (checkpoint->failing) room->host->commits_failing--;
  checkpoint->in_flight = checkpoint->failing = false;
  rk_store_request_free(&checkpoint->request);
}

void rk_checkpoint_retry_later(rk_room *room) {
  rk_checkpoint *checkpoint = &room->checkpoint;
  if (!checkpoint->failing) room->host->commits_failing++;
  checkpoint->failing = true;
  room->retry_us = room->host->now_us + checkpoint->backoff_us;
  checkpoint->backoff_us *= 2;
  if (checkpoint->backoff_us > RETRY_LAST_MS * RK_MS)
    checkpoint->backoff_us = RETRY_LAST_MS * RK_MS;
}

static void count_landing(rk_room *room) {
  rk_checkpoint *checkpoint = &room->checkpoint;
  rk_host_stats *stats = &room->host->stats;
  checkpoint->landed_us = room->host->now_us;
  stats->checkpoints++;
  stats->checkpoint_bytes += rk_store_request_bytes(&checkpoint->request);
  rk_histogram_add(&stats->checkpoint_latency, checkpoint->landed_us - checkpoint->made_us);
  rk_recording_commit(&room->recording, checkpoint->tick);
}

void rk_checkpoint_land(rk_room *room) {
  count_landing(room);
  rk_checkpoint_forget(room);
  pay_owed(room, room->checkpoint.seq);
  for (size_t i = room->seats.count; i-- > 0;) {
    rk_seat *seat = room->seats.items[i];
    if (seat->state == RK_SEAT_RELEASING) rk_seat_remove(seat, seat->farewell);
  }
}
