#include "room/play.h"

#include "mechanics/hits/history.h"
#include "room/lag.h"
#include "room/link.h"
#include "room/room_state.h"
#include "room/stream/viewer.h"

bool rk_room_act(rk_room *room, const rk_action *action, rk_value *result, rk_error *error) {
  rk_recording_action(&room->recording, action, room->ticking);
  return rk_action_apply(room->world, action, result, error);
}

void rk_room_do(rk_room *room, rk_action action) {
  rk_value result;
  rk_error error;
  if (rk_room_act(room, &action, &result, &error)) rk_release(result);
}

void rk_room_deliver(rk_room *room) {
  if (rk_world_has_events(room->world)) rk_room_do(room, (rk_action){RK_ACTION_DELIVER});
}

static void send_message(void *context, void *viewer_context, uint8_t *bytes, size_t size) {
  const rk_world *timed = context;
  rk_link *link = viewer_context;
  if (timed) rk_lag_note_frame(&link->lag, link->viewer->sent, rk_world_tick(timed));
  link->ops->send(link->context, bytes, size);
}

static void mark_overflow(void *context, void *viewer_context) {
  (void)context;
  ((rk_link *)viewer_context)->overflowed = true;
}

void rk_room_send(rk_room *room) {
  if (room->stream)
    rk_stream_send(room->stream,
                   &(rk_stream_sink){.context = rk_keeps_history(room->world) ? room->world : NULL,
                                     .message = send_message,
                                     .overflow = mark_overflow});
}

rk_store_request rk_room_request(const rk_room *room, rk_store_op op) {
  rk_store_request request = {.op = op, .epoch = room->epoch, .listed = room->settings->listed};
  RK_STORE_SET(request.game, room->game.text);
  RK_STORE_SET(request.room, room->id.text);
  if (op == RK_STORE_CLAIM) RK_STORE_SET(request.kind, rk_text_or(room->kind->name, ""));
  return request;
}
