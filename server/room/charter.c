#include "room/charter.h"

#include "mechanics/characters/characters.h"
#include "mechanics/engine.h"
#include "mechanics/rooms/doors.h"
#include "mechanics/rooms/queues.h"
#include "room/record.h"
#include "room/room_ids.h"
#include "room/room_state.h"

#include <math.h>
#include <stdio.h>

static const rk_shape players_shape = {
    .type = RK_SHAPE_TABLE, .open = true, .item = RK_ITEM(.type = RK_SHAPE_BOOL)};

static const rk_shape charter_shape = {
    .type = RK_SHAPE_RECORD,
    .members =
        RK_MEMBERS({"params", RK_LIKE(rk_params_shape)}, {"owner", RK_LIKE(rk_player_id_shape)},
                   {"teams", RK_SHAPE_LIST,
                    .item = RK_ITEM(.type = RK_SHAPE_LIST, .item = &rk_player_id_shape)},
                   {"sent", RK_LIKE(players_shape)}, {"inside", RK_LIKE(players_shape)},
                   {"closed", RK_SHAPE_BOOL})};

bool rk_room_is_guarded(const rk_room *room) {
  return room->kind->access != RK_ACCESS_PUBLIC || rk_doors_have_rule(room->edition->rules);
}

bool rk_room_minds_returns(const rk_room *room) {
  return rk_room_is_guarded(room) || isfinite(room->kind->keep_seconds) ||
         rk_queue_at(room->edition->game, 0);
}

static void keep(rk_value *charter, const char *key, rk_value value) {
  if (value.size) rk_map_put(charter, rk_constant_text(key), rk_retain(value));
}

void rk_charter_encode_new(rk_value params, rk_value owner, rk_buffer *record) {
  rk_value charter = rk_map(), whole = rk_map();
  keep(&charter, "owner", owner);
  keep(&charter, "params", params);
  rk_map_set(&whole, "charter", charter);
  rk_error error;
  RK_ASSERT(rk_record_encode(whole, record, &error));
  rk_release(whole);
}

static void add_loss(rk_room *room, const char *prefix, const char *item, double amount) {
  rk_store_loss loss = {.amount = (uint64_t)fmin(amount, 0x1p62)};
  (void)snprintf(loss.item, sizeof loss.item, "%s%s", prefix, item);
  if (loss.amount) RK_PUSH(room->door.unsaved.losses, loss);
}

bool rk_charter_expire(rk_room *room, rk_value save, rk_error *error) {
  rk_value totals = rk_nil();
  if (!rk_engine_verify_save(save, &totals, error)) return false;
  rk_value goods = rk_map_get(totals, "goods");
  /* Every commit takes these rows in the same order, so that two cannot deadlock. */
  add_loss(room, "", "rooms", 1);
  add_loss(room, "", "coins", rk_map_get(totals, "coins").number);
  for (size_t i = 0; i < rk_map_count(goods); i++)
    add_loss(room, "goods/", rk_map_key_at(goods, i).text, rk_map_at(goods, i).number);
  rk_release(totals);
  room->host->stats.rooms_expired++;
  return true;
}

/* A match's teams come with its passes, when its room first opens. */
static rk_value teams_of(const rk_store_passes *passes) {
  rk_value teams = rk_list();
  uint32_t count = 0;
  for (size_t i = 0; i < passes->count; i++)
    if (passes->items[i].team > count) count = passes->items[i].team;
  for (uint32_t team = 1; team <= count && team <= RK_MATCH_PLAYERS_MAX; team++) {
    rk_value players = rk_list();
    for (size_t i = 0; i < passes->count; i++)
      if (passes->items[i].team == team) rk_list_push(&players, rk_text(passes->items[i].player));
    rk_list_push(&teams, players);
  }
  return teams;
}

static void read_making(rk_room *room, rk_value stored, const rk_store_passes *passes) {
  rk_value teams = rk_retain(rk_map_get(stored, "teams")), *charter = &room->door.charter;
  if (rk_is_nil(teams)) teams = teams_of(passes);
  rk_replace(charter, rk_is_nil(stored) ? rk_nil() : rk_map());
  keep(charter, "owner", rk_map_get(stored, "owner"));
  keep(charter, "params", rk_map_get(stored, "params"));
  keep(charter, "teams", teams);
  rk_release(teams);
}

static void read_players(rk_room *room, rk_value stored, rk_value save, double away_seconds) {
  rk_door *door = &room->door;
  rk_value characters = rk_map_get(save, "characters"), sent = rk_map_get(stored, "sent");
  if (away_seconds <= RK_REOPEN_SECONDS && rk_room_minds_returns(room)) {
    door->returning = rk_retain(rk_map_get(stored, "inside"));
    for (size_t i = 0; i < rk_list_count(characters); i++) {
      rk_value player = rk_map_get(rk_list_at(characters, i), "player");
      if (player.type == RK_TEXT) rk_map_put(&door->returning, rk_retain(player), rk_bool(true));
    }
  }
  for (size_t i = 0; i < rk_map_count(sent); i++)
    if (room->kind->access == RK_ACCESS_SENT || rk_map_has(door->returning, rk_map_key_at(sent, i)))
      rk_map_put(&door->sent, rk_retain(rk_map_key_at(sent, i)), rk_bool(true));
}

static bool has_expired(const rk_room *room, rk_value stored, double away_seconds) {
  bool closed = rk_bool_or(rk_map_get(stored, "closed"), false);
  return away_seconds >= fmax(room->kind->keep_seconds, closed ? 0 : RK_REOPEN_SECONDS);
}

bool rk_charter_read(rk_room *room, const rk_store_result *claimed, rk_value *save,
                     rk_error *error) {
  static const rk_vocabulary no_names;
  rk_access access = room->kind->access;
  bool join_makes = access == RK_ACCESS_PUBLIC && !rk_room_id_has_params(room->kind, room->id.text);
  /* A test gives the charter of a room that it makes. */
  room->door.made = join_makes || !rk_is_nil(room->door.charter);
  if (rk_is_nil(*save)) return true;

  rk_value stored = rk_retain(rk_map_get(*save, "charter"));
  double away_seconds = (double)claimed->away_ms / 1000;
  bool sound = rk_is_nil(stored) ||
               rk_shape_accepts(&charter_shape, stored, &no_names, "its charter", error);
  if (!rk_is_nil(stored)) rk_map_remove(save, rk_literal("charter"));
  if (!rk_is_nil(stored) && !rk_map_count(*save)) rk_replace(save, rk_nil());
  bool expired = sound && has_expired(room, stored, away_seconds);
  if (expired) {
    sound = rk_charter_expire(room, *save, error);
    rk_replace(save, rk_nil());
  } else if (sound) {
    read_players(room, stored, *save, away_seconds);
  }
  /* Whoever was just given the id of a public or personal room gets it afresh. */
  if (sound && (!expired || access == RK_ACCESS_PUBLIC || access == RK_ACCESS_PERSONAL)) {
    room->door.made = true;
    read_making(room, stored, &claimed->passes);
  }
  rk_release(stored);
  return sound;
}

rk_value rk_charter_now(const rk_room *room) {
  const rk_door *door = &room->door;
  rk_value charter = rk_retain(door->charter);
  bool closed = room->state == RK_ROOM_CLOSING && room->ending == RK_END_CLOSE;
  rk_value inside = closed ? rk_nil() : rk_retain(door->returning);
  if (!room->settings->save_world && rk_room_minds_returns(room))
    for (size_t i = 0; i < room->seats.count; i++)
      if (room->seats.items[i]->state == RK_SEAT_PLAYING)
        rk_map_put(&inside, rk_retain(room->seats.items[i]->player), rk_bool(true));
  if (rk_is_nil(charter) && room->kind->access != RK_ACCESS_PUBLIC) charter = rk_map();
  keep(&charter, "inside", inside);
  if (rk_room_is_guarded(room)) keep(&charter, "sent", door->sent);
  if (closed && isfinite(room->kind->keep_seconds) &&
      (room->settings->save_world || !rk_is_nil(charter)))
    rk_map_set(&charter, "closed", rk_bool(true));
  rk_release(inside);
  return charter;
}
