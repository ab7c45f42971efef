#include "room/ending.h"

#include "mechanics/characters/characters.h"
#include "room/checkpoint.h"
#include "room/departures.h"
#include "room/link.h"
#include "room/play.h"
#include "room/room_state.h"
#include "room/seat.h"

void rk_room_save(rk_room *room) {
  rk_error error;
  if (!rk_checkpoint_start(room, &error))
    rk_room_fail(room, "cannot be saved, and returns to its last checkpoint", &error);
}

void rk_room_checkpoint(rk_room *room) {
  if (room->state != RK_ROOM_OPEN) return;
  room->checkpoint.wanted = room->checkpoint.forced = true;
  if (room->host->def.by_hand)
    room->checkpoint.due_ticks = rk_world_ticks(room->world, room->settings->checkpoint_seconds);
  rk_room_save(room);
}

void rk_room_set_problem(rk_room *room, const char *problem) {
  if (!room->problem) room->problem = rk_copy_text(problem);
}

static void begin_closing(rk_room *room, rk_ending ending) {
  if (ending != RK_END_ABANDON && room->world) rk_room_deliver(room);
  room->state = RK_ROOM_CLOSING;
  room->ending = ending;
  rk_room_save(room);
}

void rk_room_abandon(rk_room *room) {
  if (room->state == RK_ROOM_CLAIMING) {
    room->pinned = false;
    rk_waiting_close(room, RK_CLOSE_TRY_AGAIN, NULL);
    return;
  }
  room->state = RK_ROOM_CLOSING;
  rk_seats_remove(room, RK_CLOSE_TRY_AGAIN);
  begin_closing(room, RK_END_ABANDON);
}

void rk_room_fail(rk_room *room, const char *what, const rk_error *cause) {
  rk_error error;
  rk_fail(&error, "room \"%s/%s\" %s: %s", room->game.text, room->id.text, what, cause->message);
  rk_room_set_problem(room, error.message);
  room->host->stats.records_refused++;
  rk_host_log(room->host, room, RK_NOTE_ERROR, "%s", error.message);
  rk_room_abandon(room);
}

void rk_room_hand_over(rk_room *room) {
  if (room->state != RK_ROOM_OPEN) return;
  rk_departures_run(room);
  begin_closing(room, RK_END_HAND_OVER);
}

void rk_room_expire(rk_room *room) { begin_closing(room, RK_END_EXPIRE); }

void rk_room_close(rk_room *room) {
  if (room->state == RK_ROOM_CLAIMING) rk_room_abandon(room);
  if (room->state != RK_ROOM_OPEN) return;
  room->state = RK_ROOM_CLOSING;
  /* A handler of one leave may still pay the next player, so no checkpoint comes between them. */
  for (size_t i = room->seats.count; i-- > 0;)
    if (room->seats.items[i]->state < RK_SEAT_ADMITTED)
      rk_seat_remove(room->seats.items[i], RK_CLOSE_KICKED);
  for (size_t i = 0; i < room->seats.count; i++)
    rk_seat_leave(room->seats.items[i], RK_CLOSE_KICKED);
  rk_value awaited = rk_retain(rk_characters_awaited(room->world));
  for (size_t i = 0; i < rk_map_count(awaited); i++)
    rk_room_do(room, (rk_action){RK_ACTION_GIVE_UP, .name = rk_map_key_at(awaited, i)});
  rk_release(awaited);
  begin_closing(room, RK_END_CLOSE);
}
