/* A connection's way to a seat, its messages, and its end. */
#include "room/internal.h"

#include "base/text.h"

enum { REASON_BYTES_MAX = 123 };

static void detach(rk_link *link) {
  rk_room *room = link->room;
  if (link->viewer) rk_stream_remove(room->stream, link->viewer);
  if (link->seat) {
    link->seat->link = NULL;
    if (link->welcomed) link->seat->lapse_tick = 0;
  } else if (room) {
    size_t at = room->waiting.count - 1;
    while (room->waiting.items[at] != link) at--;
    RK_REMOVE(room->waiting, at);
  }
}

void rk_link_free(rk_link *link) {
  detach(link);
  const rk_value values[] = {link->game, link->room_id, link->player, link->token, link->name};
  for (size_t i = 0; i < RK_COUNT(values); i++) rk_release(values[i]);
  free(link);
}

void rk_link_close(rk_link *link, rk_close code, const char *detail) {
  rk_error reason;
  rk_fail(&reason, "%s%s%s", rk_close_name(code), detail ? ": " : "", detail ? detail : "");
  if (strlen(reason.message) > REASON_BYTES_MAX)
    reason.message[rk_utf8_trim(reason.message, REASON_BYTES_MAX)] = 0;
  const rk_link_ops *ops = link->ops;
  void *context = link->context;
  rk_link_free(link);
  ops->close(context, code, reason.message);
}

void rk_link_drop(rk_link *link) { rk_link_free(link); }

void rk_link_suspend(rk_link *link) {
  rk_seat *seat = link->seat;
  rk_link_free(link);
  if (!seat || seat->state != RK_SEAT_PLAYING || !seat->connected) return;
  const rk_world *world = seat->room->world;
  seat->lapse_tick = rk_world_tick(world) + rk_world_ticks(world, RK_SUSPEND_SECONDS);
}

rk_id rk_link_character(const rk_link *link) {
  return link->welcomed && link->seat->state == RK_SEAT_PLAYING ? link->seat->character : 0;
}

/* Answers NULL, and closes the link, where no room can be opened for it. */
static rk_room *open_for(rk_link *link) {
  rk_keeper *keeper = link->keeper;
  const rk_lobby *lobby = rk_lobby_find(keeper, link->game.text);
  const char *refusal = NULL;
  if (!lobby)
    rk_link_close(link, RK_CLOSE_NO_SUCH_GAME, NULL);
  else if (rk_keeper_unready(keeper))
    rk_link_close(link, RK_CLOSE_TRY_AGAIN, rk_keeper_unready(keeper));
  else if (rk_lobby_is_resting(lobby, link->room_id.text, keeper->now_us))
    rk_link_close(link, RK_CLOSE_TRY_AGAIN, "the room was closed for taking too much time");
  else if ((refusal = rk_load_refusal(link, NULL)))
    rk_link_close(link, RK_CLOSE_TRY_AGAIN, refusal);
  else if (keeper->rooms.count >= keeper->def.rooms_max)
    rk_link_close(link, RK_CLOSE_TRY_AGAIN, "the host has as many rooms open as it may");
  else
    return rk_room_create(keeper, lobby->version, link->room_id, rk_keeper_random(keeper));
  return NULL;
}

/* Takes a link that is in no room to a seat, to a room's `waiting`, or to its close. */
void rk_link_place(rk_link *link) {
  link->room = NULL;
  if (link->keeper->draining) {
    rk_link_close(link, RK_CLOSE_RESTARTING, NULL);
    return;
  }
  rk_room *room = rk_keeper_find(link->keeper, link->game.text, link->room_id.text);
  if (!room) room = open_for(link);
  if (!room) return;
  const rk_seat *seat = rk_seat_find(room, link->player);
  if (room->state == RK_ROOM_OPEN && !(seat && seat->state >= RK_SEAT_LEFT)) {
    rk_seat_link(room, link);
  } else if (room->waiting.count >= RK_JOINS_WAITING_MAX) {
    rk_link_close(link, RK_CLOSE_TRY_AGAIN, "too many are waiting for this room");
  } else {
    link->room = room;
    RK_PUSH(room->waiting, link);
  }
}

/* Stands in for a new link's functions while it is placed, to learn whether it was closed. */
typedef struct placing {
  const rk_join *join;
  bool closed;
} placing;

static void note_close(void *context, rk_close code, const char *reason) {
  placing *state = context;
  state->closed = true;
  state->join->ops->close(state->join->context, code, reason);
}

rk_link *rk_keeper_join(rk_keeper *keeper, const rk_join *join, uint64_t now_us) {
  static const rk_link_ops placing_ops = {.close = note_close};
  placing state = {.join = join};
  rk_keeper_set_time(keeper, now_us);
  rk_link *link = rk_alloc(sizeof *link);
  *link = (rk_link){.keeper = keeper,
                    .ops = &placing_ops,
                    .context = &state,
                    .game = rk_text(join->game),
                    .room_id = rk_text(join->room),
                    .player = rk_text(join->player),
                    .token = rk_text(join->token ? join->token : ""),
                    .name = rk_retain(join->name),
                    .session = join->session,
                    .attempt = join->attempt,
                    .resume = join->resume,
                    .guest = join->guest,
                    .origin = join->origin,
                    .deadline_us = now_us + (keeper->def.lease_ms + RK_JOIN_WAIT_MS) * RK_MS};
  if (!rk_is_slug(join->room, link->room_id.size))
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, "a room's id is 1 to 64 of A-Z a-z 0-9 _ -");
  else if (!link->player.size || link->player.size > RK_STORE_PLAYER_BYTES_MAX)
    rk_link_close(link, RK_CLOSE_BAD_TOKEN, "a player's id is 1 to 255 bytes");
  else
    rk_link_place(link);
  if (state.closed) return NULL;
  link->ops = join->ops;
  link->context = join->context;
  return link;
}

/* Places every waiting link again, in the order of their coming. */
void rk_waiting_place(rk_room *room) {
  for (size_t left = room->waiting.count; left > 0 && room->waiting.count; left--) {
    rk_link *link = room->waiting.items[0];
    RK_REMOVE(room->waiting, 0);
    rk_link_place(link);
  }
}

static rk_link *last_waiting(const rk_room *room) {
  return room->waiting.count ? room->waiting.items[room->waiting.count - 1] : NULL;
}

void rk_waiting_close(rk_room *room, rk_close code, const char *detail) {
  for (rk_link *link; (link = last_waiting(room));) rk_link_close(link, code, detail);
}

void rk_waiting_relay(rk_room *room, const char *address) {
  for (rk_link *link; (link = last_waiting(room));) {
    const rk_link_ops *ops = link->ops;
    void *context = link->context;
    if (!ops->relay || !*address) {
      rk_link_close(link, RK_CLOSE_TRY_AGAIN, "the room is on another host");
      continue;
    }
    rk_link_free(link);
    ops->relay(context, address);
  }
}

void rk_waiting_expire(rk_room *room) {
  for (size_t i = room->waiting.count; i-- > 0;)
    if (room->keeper->now_us >= room->waiting.items[i]->deadline_us)
      rk_link_close(room->waiting.items[i], RK_CLOSE_TRY_AGAIN, "the room did not open in time");
}

/* An allowance that holds one minute's rooms, and fills evenly. */
static bool spend_allowance(rk_keeper *keeper, uint64_t origin) {
  if (!origin || !keeper->def.new_rooms_per_minute) return true;
  uint64_t *full_us =
      &keeper->origins[rk_hash(origin ^ keeper->def.seed, rk_nil()) % RK_ORIGIN_SLOTS];
  uint64_t from_us = *full_us > keeper->now_us ? *full_us : keeper->now_us;
  uint64_t next_us = from_us + 60 * RK_SECOND / keeper->def.new_rooms_per_minute;
  if (next_us > keeper->now_us + 60 * RK_SECOND) return false;
  *full_us = next_us;
  return true;
}

/* For a room that the store has never saved: closes links until one may make it. */
void rk_waiting_limit_new_room(rk_room *room) {
  while (room->waiting.count) {
    rk_link *link = room->waiting.items[0];
    if (link->guest && room->keeper->cramped && room->settings->save_world)
      rk_link_close(link, RK_CLOSE_TRY_AGAIN, "there is no space for a new room");
    else if (!spend_allowance(room->keeper, link->origin))
      rk_link_close(link, RK_CLOSE_TOO_FAST, "too many new rooms from this address");
    else
      return;
  }
}

void rk_link_leave(rk_link *link) {
  if (link->seat)
    link->seat->leaving = true;
  else
    rk_link_close(link, RK_CLOSE_LEFT, NULL);
}

void rk_link_receive(rk_link *link, const uint8_t *bytes, size_t size, uint64_t now_us) {
  rk_keeper_set_time(link->keeper, now_us);
  rk_message message;
  rk_error error;
  if (!rk_message_decode(&link->keeper->unpacker, bytes, size, &message, &error)) {
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, error.message);
    return;
  }
  if (message.type == RK_MESSAGE_HELLO) {
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, "a connection says hello once");
  } else if (message.type == RK_MESSAGE_LEAVE) {
    rk_link_leave(link);
  } else if (!link->welcomed) {
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, "wait for the welcome");
  } else if (link->seat->state == RK_SEAT_PLAYING) {
    if (link->viewer) rk_stream_hear(link->room->stream, link->viewer, &message);
    if (message.type == RK_MESSAGE_COMMAND)
      rk_link_command(link, message.number, message.settled, message.name, message.payload);
    else
      rk_inputs_receive(link, &message);
  }
  rk_message_release(&message);
}
