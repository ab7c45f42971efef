#include "room/spectators.h"

#include "room/link.h"
#include "room/room_state.h"

bool rk_spectators_close(rk_room *room, rk_value player, rk_close code) {
  size_t count = room->spectators.count;
  for (size_t i = count; i-- > 0;)
    if (rk_is_nil(player) || rk_equal(room->spectators.items[i]->player, player))
      rk_link_close(room->spectators.items[i], code, NULL);
  return room->spectators.count < count;
}

void rk_spectator_add(rk_room *room, rk_link *link) {
  rk_spectators_close(room, link->player, RK_CLOSE_REPLACED);
  if (room->spectators.count >= room->kind->max_spectators) {
    rk_link_close(link, RK_CLOSE_ROOM_FULL, "there is no place for a spectator");
    return;
  }
  RK_PUSH(room->spectators, link);
  link->room = room;
  link->watching = link->welcomed = true;
  if (link->ops->send)
    link->viewer = rk_stream_add(room->stream, &(rk_viewer_def){.context = link,
                                                                .character = RK_NO_CHARACTER,
                                                                .player_id = link->player,
                                                                .token = link->token});
}

void rk_spectator_hear(rk_link *link, const rk_message *message) {
  if (!link->viewer) return;
  rk_stream_hear(link->room->stream, link->viewer, message);
  if (message->type != RK_MESSAGE_COMMAND) return;
  if (++link->commands_refused > RK_WIRE_COMMANDS_PENDING_MAX)
    rk_link_close(link, RK_CLOSE_TOO_FAST, "too many commands are waiting");
  else
    rk_stream_refuse(link->viewer, message->number, "a spectator sends no commands");
}

void rk_spectators_tend(rk_room *room) {
  for (size_t i = room->spectators.count; i-- > 0;) {
    rk_link *link = room->spectators.items[i];
    link->commands_refused = 0;
    if (link->overflowed) rk_link_close(link, RK_CLOSE_TRY_AGAIN, "the page stopped reading");
  }
}
