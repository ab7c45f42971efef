/* A seat is a player's place in a room, from the moment she asks for it until the checkpoint that
 * releases her has landed. Connections come and go under it. */
#include "mechanics/characters/characters.h"
#include "mechanics/versions/versions.h"
#include "room/internal.h"
#include "room/player_record.h"
#include "room/record.h"

rk_seat *rk_seat_find(const rk_room *room, rk_value player) {
  for (size_t i = 0; i < room->seats.count; i++)
    if (rk_equal(room->seats.items[i]->player, player)) return room->seats.items[i];
  return NULL;
}

size_t rk_seats_taken(const rk_room *room) {
  if (!room->world) return 0;
  rk_value awaited = rk_characters_awaited(room->world);
  size_t taken = rk_map_count(awaited);
  for (size_t i = 0; i < room->seats.count; i++) {
    const rk_seat *seat = room->seats.items[i];
    taken += seat->state < RK_SEAT_LEFT && !rk_map_has(awaited, seat->player);
  }
  return taken;
}

static uint64_t holder_key(const rk_room *room, rk_value player) {
  return rk_keeper_key(room->keeper, room->game, player);
}

/* Her seat in whichever room of this host holds her. It only saves time: where two keys collide,
 * the store finds her instead. */
static rk_seat *local_holder(const rk_room *room, rk_value player) {
  rk_seat *seat = rk_id_map_get(&room->keeper->holders, holder_key(room, player));
  bool same = seat && rk_equal(seat->player, player) && rk_equal(seat->room->game, room->game);
  return same ? seat : NULL;
}

bool rk_is_seated_on_host(const rk_link *link) {
  return rk_id_map_get(&link->keeper->holders,
                       rk_keeper_key(link->keeper, link->game, link->player));
}

static rk_seat *add_seat(rk_room *room, rk_value player, rk_seat_state state) {
  rk_seat *seat = rk_alloc(sizeof *seat);
  *seat = (rk_seat){.room = room, .state = state, .player = rk_retain(player)};
  RK_PUSH(room->seats, seat);
  return seat;
}

/* Tells no one. */
void rk_seat_free(rk_seat *seat) {
  rk_room *room = seat->room;
  if (seat->link) rk_link_free(seat->link);
  if (seat->state == RK_SEAT_ADMITTING) rk_id_map_put(&room->keeper->rooms_by_tag, seat->tag, NULL);
  if (local_holder(room, seat->player) == seat)
    rk_id_map_put(&room->keeper->holders, holder_key(room, seat->player), NULL);
  size_t at = room->seats.count - 1;
  while (room->seats.items[at] != seat) at--;
  RK_REMOVE(room->seats, at);
  rk_commands_reset(seat);
  rk_inputs_reset(seat);
  rk_sessions_free(&seat->sessions);
  const rk_value values[] = {seat->player, seat->next_room, seat->stored, seat->last};
  for (size_t i = 0; i < RK_COUNT(values); i++) rk_release(values[i]);
  free(seat->commands.items);
  free(seat->owed.items);
  free(seat->inputs.items);
  free(seat->held.items);
  free(seat);
}

static void ask_store(rk_seat *seat) {
  rk_store_request request = rk_request_for(seat->room, RK_STORE_ADMIT);
  RK_STORE_SET(request.player, seat->player.text);
  seat->state = RK_SEAT_ADMITTING;
  seat->tag = rk_request_send(seat->room->keeper, seat->room, request);
}

/* Closes her link, and lets a room of this host that waits for her go ahead. */
void rk_seat_remove(rk_seat *seat, rk_close code) {
  rk_room *room = seat->room, *next = NULL;
  if (seat->link) rk_link_close(seat->link, seat->farewell ? seat->farewell : code, NULL);
  if (!rk_is_nil(seat->next_room))
    next = rk_keeper_find(room->keeper, room->game.text, seat->next_room.text);
  rk_seat *waiter = next && next->state == RK_ROOM_OPEN ? rk_seat_find(next, seat->player) : NULL;
  if (waiter && waiter->state == RK_SEAT_WAITING) ask_store(waiter);
  rk_seat_free(seat);
}

/* Between ticks. Takes her character out of the world; the caller starts the checkpoint. */
void rk_seat_leave(rk_seat *seat, rk_close farewell) {
  rk_room *room = seat->room;
  RK_ASSERT(seat->state >= RK_SEAT_ADMITTED);
  if (seat->state >= RK_SEAT_LEFT) return;
  rk_link *link = seat->link;
  if (link && link->viewer) {
    /* A send is to everyone, so of many who leave together only the first causes one. */
    if (rk_stream_owes(room->stream, link->viewer)) rk_room_send(room);
    rk_stream_remove(room->stream, link->viewer);
    link->viewer = NULL;
  }
  rk_error error;
  if (seat->state == RK_SEAT_PLAYING)
    rk_room_act(room, &(rk_action){RK_ACTION_LEAVE, seat->character}, &seat->last, &error);
  seat->state = RK_SEAT_LEFT;
  seat->farewell = farewell;
  room->checkpoint.wanted = true;
}

static void evict(rk_seat *seat, rk_close farewell) {
  if (seat->room->state != RK_ROOM_OPEN) return;
  rk_seat_leave(seat, farewell);
  rk_checkpoint_start(seat->room);
}

bool rk_room_kick(rk_room *room, const char *player) {
  rk_seat *seat = rk_seat_find(room, rk_text_view(player));
  if (!seat || seat->state >= RK_SEAT_LEFT || room->state != RK_ROOM_OPEN) return false;
  if (seat->state < RK_SEAT_ADMITTED)
    rk_seat_remove(seat, RK_CLOSE_KICKED);
  else
    evict(seat, RK_CLOSE_KICKED);
  return true;
}

/* Another room has asked the store for her, as the request with that tag found. */
void rk_seat_wanted(rk_room *room, rk_value player, uint64_t as_of_tag) {
  if (room->state != RK_ROOM_OPEN) return;
  rk_seat *seat = rk_seat_find(room, player);
  if (!seat) {
    /* An admission landed, and its answer was lost. Her record is as it was. */
    evict(add_seat(room, player, RK_SEAT_ADMITTED), RK_CLOSE_REPLACED);
  } else if (seat->state >= RK_SEAT_ADMITTED && seat->tag <= as_of_tag) {
    evict(seat, RK_CLOSE_REPLACED);
  }
}

static void admit(rk_seat *seat) {
  rk_seat *holder = local_holder(seat->room, seat->player);
  if (!holder) {
    ask_store(seat);
    return;
  }
  seat->state = RK_SEAT_WAITING;
  seat->retry_us = seat->room->keeper->now_us + RK_ASK_AGAIN_MS * RK_MS;
  rk_replace(&holder->next_room, rk_retain(seat->room->id));
  evict(holder, RK_CLOSE_REPLACED);
}

/* A tab that was offline while she opened another must not take her back from it. Nor must a
 * hello that a page gave up on, and that was overtaken by its next. */
static bool is_superseded(const rk_link *link, const rk_seat *seat) {
  const rk_link *seated = seat && seat->state < RK_SEAT_LEFT ? seat->link : NULL;
  if (!seated) return false;
  return seated->session == link->session ? link->attempt < seated->attempt : link->resume;
}

static bool is_full(const rk_room *room, rk_value player) {
  return !rk_map_has(rk_characters_awaited(room->world), player) &&
         rk_seats_taken(room) >= room->settings->max_players;
}

/* The room is open, and she has no seat in it that is being released. */
void rk_seat_link(rk_room *room, rk_link *link) {
  rk_seat *seat = rk_seat_find(room, link->player);
  bool is_new = !seat;
  const char *unready = rk_keeper_unready(room->keeper);
  if (is_superseded(link, seat ? seat : local_holder(room, link->player))) {
    rk_link_close(link, RK_CLOSE_REPLACED, NULL);
    return;
  }
  if (is_new && !unready) unready = rk_load_refusal(link, room);
  if (is_new && (unready || is_full(room, link->player))) {
    rk_link_close(link, unready ? RK_CLOSE_TRY_AGAIN : RK_CLOSE_ROOM_FULL, unready);
    return;
  }
  if (is_new) seat = add_seat(room, link->player, RK_SEAT_WAITING);
  if (seat->link) rk_link_close(seat->link, RK_CLOSE_REPLACED, NULL);
  rk_commands_reset(seat);
  link->room = room;
  link->seat = seat;
  seat->link = link;
  seat->leaving = false;
  if (!is_new) return;
  rk_lobby *lobby = rk_lobby_find(room->keeper, room->game.text);
  if (lobby) rk_lobby_arrived(lobby, room->id.text);
  admit(seat);
}

/* Her record stays as it is. */
static void refuse(rk_seat *seat, const rk_error *cause) {
  rk_room *room = seat->room;
  room->keeper->stats.records_refused++;
  rk_keeper_log(room->keeper, room, RK_NOTE_ERROR, "player \"%s\" cannot join: %s",
                seat->player.text, cause->message);
  if (seat->link) rk_link_close(seat->link, RK_CLOSE_DAMAGED, "your save cannot be opened");
  rk_seat_leave(seat, RK_CLOSE_DAMAGED);
}

/* Her record stays as it is, and the next checkpoint lets go of her. */
static void leave_to_newer_host(rk_seat *seat, const rk_error *cause) {
  rk_keeper_log(seat->room->keeper, seat->room, RK_NOTE_WARNING,
                "the record of player \"%s\" is left to a newer host: %s", seat->player.text,
                cause->message);
  if (seat->link)
    rk_link_close(seat->link, RK_CLOSE_TRY_AGAIN, "a newer version of the game saved you");
  evict(seat, RK_CLOSE_TRY_AGAIN);
  /* Her retries would otherwise keep an empty room here, where she cannot enter it. */
  rk_room *room = seat->room;
  if (!room->pinned && rk_seats_taken(room) == 0) rk_room_close(room);
}

static bool read_record(rk_seat *seat, const rk_buffer *record, rk_error *error) {
  if (!record->size) return true;
  if (!rk_record_decode(record->bytes, record->size, &seat->stored, error)) return false;
  if (rk_is_nil(rk_player_record_character(seat->stored)) ||
      !rk_sessions_load(&seat->sessions, rk_map_get(seat->stored, "commands")))
    return rk_fail(error, "the record is damaged: it is not a player's");
  return true;
}

static void take_in(rk_seat *seat, const rk_buffer *record) {
  rk_room *room = seat->room;
  seat->state = RK_SEAT_ADMITTED;
  seat->tag = room->keeper->next_tag;
  rk_id_map_put(&room->keeper->holders, holder_key(room, seat->player), seat);
  rk_error error;
  if (!read_record(seat, record, &error))
    refuse(seat, &error);
  else if (!rk_version_check(room->version->edition->game, rk_player_record_character(seat->stored),
                             &error))
    leave_to_newer_host(seat, &error);
  else if (!record->size && room->keeper->cramped && seat->link && seat->link->guest)
    rk_link_close(seat->link, RK_CLOSE_TRY_AGAIN, "there is no space for a new player");
}

void rk_seat_admitted(rk_room *room, const rk_store_result *result) {
  /* A closing room's last checkpoint lets go of everyone. */
  if (room->state != RK_ROOM_OPEN) return;
  size_t at = 0;
  while (room->seats.items[at]->state != RK_SEAT_ADMITTING ||
         room->seats.items[at]->tag != result->tag)
    at++;
  rk_seat *seat = room->seats.items[at];
  switch (result->status) {
    case RK_STORE_DONE: take_in(seat, &result->record); break;
    case RK_STORE_HELD:
      seat->state = RK_SEAT_WAITING;
      seat->retry_us = room->keeper->now_us + RK_ASK_AGAIN_MS * RK_MS;
      break;
    /* If it landed all the same, see rk_seat_wanted. */
    case RK_STORE_AWAY: rk_seat_remove(seat, RK_CLOSE_TRY_AGAIN); break;
    case RK_STORE_FENCED: rk_room_fenced(room); break;
  }
}

/* What the clock asks of seats, whether or not the room ticks. */
void rk_seats_tend(rk_room *room) {
  uint64_t now_us = room->keeper->now_us;
  for (size_t i = room->seats.count; i-- > 0;) {
    rk_seat *seat = room->seats.items[i];
    rk_link *link = seat->link;
    if (link && link->overflowed)
      rk_link_close(link, RK_CLOSE_TRY_AGAIN, "the page stopped reading");
    if (seat->state >= RK_SEAT_ADMITTED) continue;
    link = seat->link;
    if (link && seat->leaving)
      rk_link_close(link, RK_CLOSE_LEFT, NULL);
    else if (link && now_us >= link->deadline_us)
      rk_link_close(link, RK_CLOSE_TRY_AGAIN, "your last room has not let go of you yet");
    if (seat->state != RK_SEAT_WAITING) continue;
    if (!seat->link)
      rk_seat_remove(seat, RK_CLOSE_TRY_AGAIN);
    else if (now_us >= seat->retry_us)
      admit(seat);
  }
}

static bool is_done(const rk_seat *seat) {
  if (seat->state != RK_SEAT_ADMITTED && seat->state != RK_SEAT_PLAYING) return false;
  /* What she sent before her leave is answered first. */
  if (seat->leaving) return !seat->commands.count && !seat->owed.count;
  if (seat->link) return false;
  if (seat->state == RK_SEAT_ADMITTED) return true;
  return !seat->connected && rk_world_tick(seat->room->world) + 1 >= seat->lapse_tick;
}

/* Just before a tick. */
void rk_seats_depart(rk_room *room) {
  for (size_t i = 0; i < room->seats.count; i++) {
    rk_seat *seat = room->seats.items[i];
    if (is_done(seat) && !rk_should_yield(room->world))
      rk_seat_leave(seat, seat->leaving ? RK_CLOSE_LEFT : RK_CLOSE_TRY_AGAIN);
  }
}

static bool join(rk_seat *seat, rk_error *error) {
  rk_value details = rk_list(), character;
  rk_list_push(&details, rk_retain(seat->link->name));
  rk_list_push(&details, rk_retain(rk_player_record_character(seat->stored)));
  rk_action action = {RK_ACTION_JOIN, .name = seat->player, .value = details};
  bool joined = rk_room_act(seat->room, &action, &character, error);
  rk_release(details);
  if (!joined) return false;
  seat->character = character.entity;
  seat->state = RK_SEAT_PLAYING;
  seat->room->keeper->stats.joins++;
  return true;
}

static void welcome(rk_seat *seat) {
  rk_room *room = seat->room;
  rk_link *link = seat->link;
  rk_error error;
  if (seat->state == RK_SEAT_PLAYING) {
    /* A new connection holds nothing yet. Replacing one that was open is no drop. */
    rk_room_do(room,
               (rk_action){seat->connected ? RK_ACTION_CLEAR : RK_ACTION_RESUME, seat->character});
  } else if (!join(seat, &error)) {
    refuse(seat, &error);
    return;
  }
  rk_inputs_reset(seat);
  rk_sessions_enter(&seat->sessions, link->session);
  seat->connected = link->welcomed = true;
  if (link->ops->send)
    link->viewer = rk_stream_add(room->stream, &(rk_viewer_def){.context = link,
                                                                .character = seat->character,
                                                                .player_id = seat->player,
                                                                .token = link->token});
}

void rk_seats_arrive(rk_room *room) {
  for (size_t i = 0; i < room->seats.count; i++) {
    rk_seat *seat = room->seats.items[i];
    bool held = seat->state == RK_SEAT_ADMITTED || seat->state == RK_SEAT_PLAYING;
    if (held && seat->link && !seat->link->welcomed) welcome(seat);
  }
}

/* In a tick, after her last commands and inputs. */
void rk_seat_notice_drop(rk_seat *seat) {
  rk_world *world = seat->room->world;
  if (seat->link || seat->state != RK_SEAT_PLAYING || !seat->connected ||
      rk_world_tick(world) < seat->lapse_tick)
    return;
  rk_inputs_reset(seat);
  rk_room_do(seat->room, (rk_action){RK_ACTION_DROP, seat->character});
  seat->connected = false;
  seat->lapse_tick =
      rk_world_tick(world) + rk_world_ticks(world, seat->room->settings->reconnect_seconds);
}
