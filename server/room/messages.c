#include "room/messages.h"

#include "room/command_queue.h"
#include "room/inputs.h"
#include "room/link.h"
#include "room/room_state.h"
#include "room/spectators.h"

void rk_link_leave(rk_link *link) {
  if (link->seat)
    link->seat->leaving = true;
  else
    rk_link_close(link, RK_CLOSE_LEFT, NULL);
}

void rk_link_receive(rk_link *link, const uint8_t *bytes, size_t size, uint64_t now_us) {
  rk_host_set_time(link->host, now_us);
  rk_message message;
  rk_error error;
  if (!rk_message_decode(&link->host->unpacker, bytes, size, &message, &error)) {
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, error.message);
    return;
  }
  if (message.type == RK_MESSAGE_HELLO) {
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, "a connection says hello once");
  } else if (message.type == RK_MESSAGE_LEAVE) {
    rk_link_leave(link);
  } else if (!link->welcomed) {
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, "wait for the welcome");
  } else if (link->watching) {
    rk_spectator_hear(link, &message);
  } else if (link->seat->state == RK_SEAT_PLAYING) {
    if (link->viewer) rk_stream_hear(link->room->stream, link->viewer, &message);
    if (link->lag) rk_inputs_note_lag(link, &message);
    if (message.type == RK_MESSAGE_COMMAND)
      rk_link_command(link, message.number, message.settled, message.name, message.payload);
    else
      rk_inputs_receive(link, &message);
  }
  rk_message_release(&message);
}
