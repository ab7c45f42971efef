/* A room's life: its claim, its beats and its end. */
#include "mechanics/characters/characters.h"
#include "mechanics/engine.h"
#include "mechanics/versions/versions.h"
#include "room/internal.h"
#include "room/record.h"

#include <inttypes.h>
#include <math.h>

/* How far a world's date may be from the host's before it is set again. */
#define DATE_DRIFT_SECONDS_MAX 0.25

const char *rk_room_game(const rk_room *room) { return room->game.text; }
const char *rk_room_id(const rk_room *room) { return room->id.text; }
uint64_t rk_room_epoch(const rk_room *room) { return room->epoch; }
rk_world *rk_room_world(const rk_room *room) { return room->world; }

static void claim(rk_room *room) {
  room->retry_us = RK_NEVER;
  room->tag = rk_request_send(room->keeper, room, rk_request_for(room, RK_STORE_CLAIM));
}

/* Only before it has a world. */
void rk_room_set_version(rk_room *room, rk_version *version) {
  version->users++;
  if (room->version) {
    rk_schedule_remove(room);
    rk_version_release(room->keeper, room->version);
  }
  room->version = version;
  room->settings = rk_game_room(version->edition->game);
  rk_schedule_add(room);
}

rk_room *rk_room_create(rk_keeper *keeper, rk_version *version, rk_value id, uint64_t seed) {
  rk_room *room = rk_alloc(sizeof *room);
  room->keeper = keeper;
  room->game = rk_text(rk_game_name(version->edition->game));
  room->id = rk_retain(id);
  room->seed = seed;
  rk_room_set_version(room, version);
  rk_keeper_enlist(keeper, room);
  claim(room);
  return room;
}

static void free_world(rk_room *room) {
  if (room->stream) rk_stream_destroy(room->stream);
  if (room->world) rk_world_destroy(room->world);
  room->stream = NULL;
  room->world = NULL;
}

/* Tells no one. */
void rk_room_free(rk_room *room) {
  rk_keeper *keeper = room->keeper;
  while (room->waiting.count) rk_link_free(room->waiting.items[room->waiting.count - 1]);
  while (room->seats.count) rk_seat_free(room->seats.items[room->seats.count - 1]);
  rk_recording_end(&room->recording, room->problem);
  free_world(room);
  rk_checkpoint_forget(room);
  rk_watch_free(&room->watch);
  if (room->tag) rk_id_map_put(&keeper->rooms_by_tag, room->tag, NULL);
  if (room->epoch) rk_id_map_put(&keeper->rooms_by_epoch, room->epoch, NULL);
  rk_schedule_remove(room);
  rk_keeper_delist(keeper, room);
  rk_version_release(keeper, room->version);
  rk_release(room->game);
  rk_release(room->id);
  free(room->waiting.items);
  free(room->seats.items);
  free(room->problem);
  free(room);
}

static void remove_seats(rk_room *room, rk_close code) {
  while (room->seats.count) rk_seat_remove(room->seats.items[room->seats.count - 1], code);
}

/* Frees the room. Those who came while it was closing start again, and so get what it saved. */
void rk_room_finish(rk_room *room) {
  const rk_keeper_hooks *hooks = &room->keeper->def.hooks;
  room->state = RK_ROOM_CLOSING;
  rk_room_send(room);
  bool handed_over = room->ending == RK_END_HAND_OVER && !room->problem;
  remove_seats(room, handed_over ? RK_CLOSE_RESTARTING : RK_CLOSE_TRY_AGAIN);
  if (hooks->closed) hooks->closed(hooks->context, room, room->problem);
  rk_link **waiting = room->waiting.items;
  size_t count = room->waiting.count;
  room->waiting.items = NULL;
  room->waiting.count = 0;
  rk_room_free(room);
  for (size_t i = 0; i < count; i++) rk_link_place(waiting[i]);
  free(waiting);
}

static void set_problem(rk_room *room, const char *problem) {
  if (!room->problem) room->problem = rk_copy_text(problem);
}

void rk_room_fenced(rk_room *room) {
  room->keeper->stats.rooms_fenced++;
  set_problem(room, "its lease ran out, and the room or one of its players was taken over");
  rk_keeper_log(room->keeper, room, RK_NOTE_WARNING,
                "%s. Play since its last checkpoint is undone, and its players are sent on.",
                room->problem);
  rk_room_finish(room);
}

void rk_room_deliver(rk_room *room) {
  if (rk_world_has_events(room->world)) rk_room_do(room, (rk_action){RK_ACTION_DELIVER});
}

static void begin_closing(rk_room *room, rk_ending ending) {
  if (ending != RK_END_ABANDON) rk_room_deliver(room);
  room->state = RK_ROOM_CLOSING;
  room->ending = ending;
  rk_checkpoint_start(room);
}

void rk_room_abandon(rk_room *room) {
  if (room->state == RK_ROOM_CLAIMING) {
    room->pinned = false;
    rk_waiting_close(room, RK_CLOSE_TRY_AGAIN, NULL);
    return;
  }
  room->state = RK_ROOM_CLOSING;
  remove_seats(room, RK_CLOSE_TRY_AGAIN);
  begin_closing(room, RK_END_ABANDON);
}

/* What is stored stays as it is. */
void rk_room_fail(rk_room *room, const char *what, const rk_error *cause) {
  rk_error error;
  rk_fail(&error, "room \"%s/%s\" %s: %s", room->game.text, room->id.text, what, cause->message);
  set_problem(room, error.message);
  room->keeper->stats.records_refused++;
  rk_keeper_log(room->keeper, room, RK_NOTE_ERROR, "%s", error.message);
  rk_room_abandon(room);
}

void rk_room_hand_over(rk_room *room) {
  if (room->state == RK_ROOM_OPEN) begin_closing(room, RK_END_HAND_OVER);
}

void rk_room_close(rk_room *room) {
  if (room->state == RK_ROOM_CLAIMING) rk_room_abandon(room);
  if (room->state != RK_ROOM_OPEN) return;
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

static void write_recording(void *context, const uint8_t *bytes, size_t size) {
  const rk_room *room = context;
  room->keeper->def.hooks.record(room->keeper->def.hooks.context, room, bytes, size);
}

static double read_date(const rk_room *room) {
  const rk_keeper_hooks *hooks = &room->keeper->def.hooks;
  return hooks->date ? hooks->date(hooks->context, room) : 0;
}

static void correct_date(rk_room *room) {
  if (room->keeper->def.by_hand || !room->keeper->def.hooks.date) return;
  double now = read_date(room);
  if (fabs(now - rk_world_now(room->world)) > DATE_DRIFT_SECONDS_MAX)
    rk_room_do(room, (rk_action){RK_ACTION_DATE, .x = now});
}

static bool read_save(const rk_store_result *claimed, rk_value *save, rk_error *error) {
  if (!claimed->record.size) return true;
  if (!rk_record_decode(claimed->record.bytes, claimed->record.size, save, error)) return false;
  return !rk_is_nil(*save) || rk_fail(error, "its record is damaged: it holds nothing");
}

static bool open_world(rk_room *room, const rk_store_result *claimed, rk_value save,
                       rk_error *error) {
  const rk_edition *edition = room->version->edition;
  rk_opening opening = {.game = room->game,
                        .room = room->id,
                        .epoch = room->epoch,
                        .seed = room->seed,
                        .deployed = edition->deployed,
                        .seconds_away = rk_is_nil(save) ? 0 : (double)claimed->away_ms / 1000,
                        .now = read_date(room),
                        .game_hash = edition->hash,
                        .bundle = edition->bundle,
                        .save = save};
  rk_world_def def = {
      .game = edition->game, .rules = edition->rules, .observer = rk_watch_observer(room)};
  rk_opening_define(&opening, &def);
  room->world = rk_world_create(&def);
  room->stream = rk_stream_create(room->world, room->version->catalog);
  room->checkpoint =
      (rk_checkpoint){.revision = rk_world_revision(room->world),
                      .stale_record = claimed->record.size > 0,
                      .landed_us = room->keeper->now_us,
                      .due_ticks = rk_schedule_first_checkpoint(
                          room, rk_game_ticks(edition->game, room->settings->checkpoint_seconds))};
  bool opened = rk_engine_open(room->world, save, opening.seconds_away, error);
  if (opened && room->keeper->def.hooks.record)
    rk_recording_start(&room->recording, &opening, room->world, write_recording, room);
  if (!opened) free_world(room);
  return opened;
}

/* Nothing is wrong with its save. The lease goes back at once, for a host that has the newer game.
 */
static void leave_to_newer_host(rk_room *room, const rk_error *cause) {
  rk_error error;
  rk_fail(&error, "room \"%s/%s\" is left to a newer host: %s", room->game.text, room->id.text,
          cause->message);
  set_problem(room, error.message);
  rk_keeper_log(room->keeper, room, RK_NOTE_WARNING, "%s", error.message);
  rk_lobby_shun(room);
  rk_waiting_close(room, RK_CLOSE_TRY_AGAIN, "a newer version of the game saved this room");
  rk_room_abandon(room);
}

static void open_room(rk_room *room, const rk_store_result *claimed) {
  room->epoch = claimed->epoch;
  room->state = RK_ROOM_OPEN;
  room->occupied_us = room->keeper->now_us;
  rk_id_map_put(&room->keeper->rooms_by_epoch, room->epoch, room);
  if (!claimed->record.size) rk_waiting_limit_new_room(room);
  if (room->keeper->draining || !(room->pinned || room->waiting.count)) {
    rk_room_abandon(room);
    return;
  }
  rk_error error;
  rk_value save = rk_nil();
  bool read = read_save(claimed, &save, &error);
  if (read && !rk_version_check(room->version->edition->game, save, &error)) {
    leave_to_newer_host(room, &error);
  } else if (read && open_world(room, claimed, save, &error)) {
    rk_waiting_place(room);
  } else {
    rk_lobby_shun(room);
    rk_waiting_close(room, RK_CLOSE_DAMAGED, "the room's save cannot be opened");
    rk_room_fail(room, "cannot be opened", &error);
  }
  rk_release(save);
}

void rk_room_claimed(rk_room *room, const rk_store_result *result) {
  rk_keeper *keeper = room->keeper;
  const rk_store_host *owner = &result->holder.host;
  if (result->status == RK_STORE_DONE) {
    open_room(room, result);
    return;
  }
  /* An owner at our own address is the process before this one, whose lease has yet to run out. */
  bool reachable = owner->id && strcmp(owner->address, keeper->def.host.address) != 0;
  if (result->status != RK_STORE_HELD) {
    set_problem(room, "the store is away");
    rk_waiting_close(room, RK_CLOSE_TRY_AGAIN, room->problem);
  } else if (reachable || !room->waiting.count) {
    if (room->pinned) set_problem(room, "another host has the room");
    rk_waiting_relay(room, owner->address);
  } else {
    room->retry_us = keeper->now_us + RK_ASK_AGAIN_MS * RK_MS;
    return;
  }
  rk_room_finish(room);
}

bool rk_room_act(rk_room *room, const rk_action *action, rk_value *result, rk_error *error) {
  rk_recording_action(&room->recording, action, room->ticking);
  return rk_action_apply(room->world, action, result, error);
}

/* For an action with no result, which does nothing if it fails. */
void rk_room_do(rk_room *room, rk_action action) {
  rk_value result;
  rk_error error;
  if (rk_room_act(room, &action, &result, &error)) rk_release(result);
}

static void send_message(void *context, void *viewer_context, uint8_t *bytes, size_t size) {
  (void)context;
  const rk_link *link = viewer_context;
  link->ops->send(link->context, bytes, size);
}

static void mark_overflow(void *context, void *viewer_context) {
  (void)context;
  ((rk_link *)viewer_context)->overflowed = true;
}

void rk_room_send(rk_room *room) {
  if (room->stream)
    rk_stream_send(room->stream,
                   &(rk_stream_sink){.message = send_message, .overflow = mark_overflow});
}

static void count_toward_send(rk_room *room) {
  room->send_credit += room->settings->send_rate;
  room->send_due |= room->send_credit >= room->settings->tick_rate;
  room->send_credit %= room->settings->tick_rate;
}

void rk_room_follow_up(rk_room *room) {
  if (room->send_due) rk_room_send(room);
  room->send_due = false;
  if (room->state == RK_ROOM_OPEN) rk_checkpoint_start(room);
}

static void run_tick(rk_room *room) {
  const rk_keeper_hooks *hooks = &room->keeper->def.hooks;
  if (hooks->ticking) hooks->ticking(hooks->context, room);
  correct_date(room);
  rk_seats_depart(room);
  room->ticking = true;
  rk_world_begin_tick(room->world);
  rk_seats_arrive(room);
  rk_commands_run(room);
  for (size_t i = 0; i < room->seats.count; i++) {
    rk_inputs_apply(room->seats.items[i]);
    rk_seat_notice_drop(room->seats.items[i]);
  }
  rk_world_finish_tick(room->world);
  room->ticking = false;
  room->keeper->stats.ticks++;
  rk_recording_tick(&room->recording, room->world);
  count_toward_send(room);

  rk_checkpoint *checkpoint = &room->checkpoint;
  if (checkpoint->due_ticks <= 1) {
    checkpoint->due_ticks = rk_world_ticks(room->world, room->settings->checkpoint_seconds);
    checkpoint->wanted = true;
  } else {
    checkpoint->due_ticks--;
  }
}

void rk_room_step(rk_room *room) {
  if (room->state != RK_ROOM_OPEN) return;
  run_tick(room);
  rk_room_follow_up(room);
}

static void judge_pause(rk_room *room) {
  const rk_keeper *keeper = room->keeper;
  uint64_t since_us = keeper->away_since_us;
  if (room->checkpoint.in_flight && room->checkpoint.made_us < since_us)
    since_us = room->checkpoint.made_us;
  bool paused = since_us != RK_NEVER && keeper->now_us - since_us >= keeper->def.pause_ms * RK_MS;
  if (paused == room->paused) return;
  room->paused = paused;
  rk_stream_set_paused(room->stream, paused);
  if (paused)
    rk_keeper_log(keeper, room, RK_NOTE_WARNING,
                  "paused at tick %" PRIu64 ", until the store takes checkpoints again",
                  rk_world_tick(room->world));
  else
    rk_keeper_log(keeper, room, RK_NOTE_INFO, "no longer paused");
}

static bool has_stood_empty(rk_room *room) {
  uint64_t now_us = room->keeper->now_us;
  if (room->seats.count || rk_map_count(rk_characters_awaited(room->world)))
    room->occupied_us = now_us;
  return now_us > room->occupied_us &&
         now_us - room->occupied_us >= room->keeper->def.empty_ms * RK_MS;
}

static void prefetch(const rk_room *room) {
  for (size_t i = 0; i < room->seats.count; i++)
    rk_prefetch_bytes(room->seats.items[i], sizeof(rk_seat));
  if (room->world) rk_prefetch(room->world, &rk_player_trait);
  for (size_t i = 0; i < room->seats.count; i++) {
    rk_prefetch_line(room->seats.items[i]->link);
    rk_prefetch_line(room->seats.items[i]->inputs.items);
  }
}

/* A room in any state beats at its tick rate. That is its only timer. */
void rk_room_beat(rk_room *room) {
  prefetch(room);
  if (room->keeper->now_us >= room->retry_us) {
    if (room->state == RK_ROOM_CLAIMING)
      claim(room);
    else
      rk_checkpoint_send(room);
  }
  if (room->waiting.count) rk_waiting_expire(room);
  if (room->state == RK_ROOM_CLOSING) count_toward_send(room);
  if (room->state != RK_ROOM_OPEN) return;
  rk_seats_tend(room);
  if (room->keeper->def.by_hand) return;
  judge_pause(room);
  if (room->paused) {
    /* One who resumes meanwhile is shown the room, and told why it stands still. */
    correct_date(room);
    rk_seats_arrive(room);
    rk_room_deliver(room);
    count_toward_send(room);
  } else if (has_stood_empty(room)) {
    rk_room_close(room);
  } else {
    run_tick(room);
  }
}
