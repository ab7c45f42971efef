#include "room/departures.h"

#include "mechanics/rooms/doors.h"
#include "room/charter.h"
#include "room/room_ids.h"
#include "room/room_state.h"
#include "room/seat.h"

static void write_pass(rk_seat *seat, const char *id) {
  rk_room *room = seat->room;
  rk_store_pass pass = {.stamp = rk_host_random(room->host) & (uint64_t)RK_WHOLE_MAX};
  RK_STORE_SET(pass.player, seat->player.text);
  RK_STORE_SET(pass.room, id);
  RK_PUSH(room->door.unsaved.passes, pass);
  rk_replace(&seat->words, rk_text(id));
  room->host->stats.players_sent++;
}

static void make_room(rk_room *room, const char *id, rk_value params, rk_value owner) {
  rk_store_new_room made = {0};
  RK_STORE_SET(made.id, id);
  rk_charter_encode_new(params, owner, &made.record);
  RK_PUSH(room->door.unsaved.new_rooms, made);
}

static void write_passes(rk_room *room, uint64_t party, const char *id) {
  for (size_t i = 0; i < room->seats.count; i++)
    if (room->seats.items[i]->party == party) write_pass(room->seats.items[i], id);
}

static void direct(rk_room *room, uint64_t party, unsigned size, rk_value to) {
  rk_value id = rk_map_get(to, "id"), owner = rk_map_get(to, "owner");
  rk_value params = rk_map_get(to, "params");
  if (!rk_is_nil(id)) {
    write_passes(room, party, id.text);
    return;
  }
  rk_error error;
  const rk_room_kind *kind =
      rk_room_kind_require(room->edition->game, rk_map_get(to, "kind"), &error);
  if (kind->settings.listed) {
    room->door.seeking++;
    room->host->seek(room, party, size, kind, params);
    return;
  }
  rk_room_name name = kind->access == RK_ACCESS_PERSONAL
                          ? rk_room_id_personal(room->host, room->game, kind->name, owner)
                          : rk_room_id_secret(room->host, kind->name);
  make_room(room, name.text, params, owner);
  write_passes(room, party, name.text);
}

void rk_departures_found(rk_room *room, uint64_t party, const char *id, rk_value params) {
  room->door.seeking--;
  if (rk_map_count(params)) make_room(room, id, params, rk_nil());
  write_passes(room, party, id);
}

static const rk_value *mark_of(const rk_seat *seat) {
  const rk_entity *character =
      seat->state == RK_SEAT_PLAYING ? rk_entity_find(seat->room->world, seat->character) : NULL;
  const rk_component *mark = character ? rk_get(character, &rk_departure_trait) : NULL;
  return mark ? mark->fields : NULL;
}

/* The party is settled before any of it leaves, since `player.left`'s handlers may mark anew. */
static void send_party(rk_room *room, const rk_value *mark) {
  uint64_t party = (uint64_t)mark[RK_DEPARTURE_PARTY].number;
  rk_value to = rk_retain(mark[RK_DEPARTURE_TO]);
  unsigned size = 0;
  for (size_t i = 0; i < room->seats.count; i++) {
    const rk_value *other = mark_of(room->seats.items[i]);
    if (!other || other[RK_DEPARTURE_PARTY].number != (double)party) continue;
    room->seats.items[i]->party = party;
    size++;
  }
  for (size_t i = 0; i < room->seats.count; i++)
    if (room->seats.items[i]->party == party) rk_seat_leave(room->seats.items[i], RK_CLOSE_SENT);
  direct(room, party, size, to);
  rk_release(to);
}

void rk_departures_run(rk_room *room) {
  /* A handler may mark a player who was passed over, so it goes round until none is marked. */
  for (bool any = rk_count_with(room->world, &rk_departure_trait) > 0; any;) {
    any = false;
    for (size_t i = 0; i < room->seats.count; i++) {
      rk_seat *seat = room->seats.items[i];
      const rk_value *mark = mark_of(seat);
      if (!mark) continue;
      any = true;
      if (rk_is_nil(mark[RK_DEPARTURE_TO])) {
        rk_replace(&seat->words, rk_retain(mark[RK_DEPARTURE_WORDS]));
        rk_seat_leave(seat, RK_CLOSE_KICKED);
      } else {
        send_party(room, mark);
      }
    }
  }
}

void rk_departures_matched(rk_room *room, const rk_store_pass *pass, uint64_t as_of_tag) {
  rk_seat *seat = rk_seat_find(room, rk_text_view(pass->player));
  if (room->state != RK_ROOM_OPEN || !seat || seat->state != RK_SEAT_PLAYING ||
      seat->tag > as_of_tag)
    return;
  rk_seat_leave(seat, RK_CLOSE_SENT);
  write_pass(seat, pass->room);
}
