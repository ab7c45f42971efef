#include "room/inputs.h"

#include "mechanics/characters/inputs.h"
#include "mechanics/hits/history.h"
#include "room/lag.h"
#include "room/link.h"
#include "room/play.h"
#include "room/room_state.h"

static bool is_held(const rk_action *action) {
  return action->type == RK_ACTION_MOVE || action->type == RK_ACTION_HOLD ||
         action->type == RK_ACTION_DELAY;
}

static void release(const rk_queued_input *input) {
  rk_release(input->action.name);
  rk_release(input->action.value);
}

void rk_inputs_reset(rk_seat *seat) {
  for (size_t i = 0; i < seat->inputs.count; i++) release(&seat->inputs.items[i]);
  seat->inputs.count = 0;
  seat->move_x = seat->move_y = 0;
  for (size_t i = 0; i < seat->held.count; i++) rk_release(seat->held.items[i]);
  seat->held.count = 0;
  seat->silence_tick = seat->backlog_ticks = 0;
}

/* The tick for a stamp. A page whose clock was set back brings what it sent before back too. */
static uint64_t settle_tick(rk_seat *seat, uint64_t stamp) {
  const rk_room *room = seat->room;
  uint64_t next = rk_world_tick(room->world) + 1;
  uint64_t last = next + (room->paused ? 0 : RK_INPUT_LEAD_SECONDS_MAX * room->settings->tick_rate);
  uint64_t tick = stamp < next ? next : stamp > last ? last : stamp;
  for (size_t i = seat->inputs.count; i-- > 0 && seat->inputs.items[i].tick > tick;)
    seat->inputs.items[i].tick = tick;
  return tick;
}

/* Only the last value that an input takes in a tick shows, so a burst needs no more room. */
static void enqueue(rk_seat *seat, uint64_t tick, uint64_t number, rk_action action) {
  action.character = seat->character;
  rk_retain(action.name);
  rk_retain(action.value);
  for (size_t i = seat->inputs.count; is_held(&action) && i-- > 0;) {
    rk_queued_input *queued = &seat->inputs.items[i];
    if (queued->tick != tick) break;
    if (queued->action.type != action.type || queued->action.index != action.index) continue;
    release(queued);
    queued->action = action;
    return;
  }
  RK_PUSH(seat->inputs, (rk_queued_input){tick, number, action});
}

void rk_link_act(rk_link *link, const rk_action *action) {
  if (rk_link_character(link) && action->type >= RK_ACTION_MOVE)
    enqueue(link->seat, settle_tick(link->seat, 0), 0, *action);
}

/* An action that changes nothing would only make recordings longer. */
static void apply_held(rk_seat *seat, rk_action action) {
  if (action.type == RK_ACTION_DELAY) {
    const rk_entity *character = rk_entity_find(seat->room->world, seat->character);
    action.x = fmin(action.x, seat->room->settings->rewind_seconds);
    if (!character || action.x == rk_delay_of(character)) return;
  }
  rk_room_do(seat->room, action);
}

void rk_inputs_note_lag(rk_link *link, const rk_message *message) {
  rk_seat *seat = link->seat;
  const rk_room *room = seat->room;
  if (room->state != RK_ROOM_OPEN || room->paused) return;
  uint64_t last = rk_world_tick(room->world);
  rk_lag_hear(link->lag, message, last, room->settings);
  if (message->type == RK_MESSAGE_ACK || message->type == RK_MESSAGE_PROBE) return;
  bool commands = message->type == RK_MESSAGE_COMMAND;
  uint64_t tick = commands ? last + 1 : settle_tick(seat, message->tick);
  rk_action delay = {RK_ACTION_DELAY, seat->character,
                     .x = rk_lag_seconds(link->lag, tick - last, room->settings)};
  /* Commands run before a tick's inputs. */
  if (commands)
    apply_held(seat, delay);
  else
    enqueue(seat, tick, 0, delay);
}

/* The message has all that the player holds. Only what changed is queued. */
static void receive_held(rk_seat *seat, const rk_message *message) {
  const rk_world *world = seat->room->world;
  uint64_t tick = settle_tick(seat, message->tick);
  bool holding = message->move_x != 0 || message->move_y != 0;
  if (message->move_x != seat->move_x || message->move_y != seat->move_y) {
    seat->move_x = message->move_x;
    seat->move_y = message->move_y;
    enqueue(seat, tick, 0, (rk_action){RK_ACTION_MOVE, .x = seat->move_x, .y = seat->move_y});
  }
  while (seat->held.count < message->held_count) RK_PUSH(seat->held, rk_bool(false));
  for (size_t i = 0; i < seat->held.count; i++) {
    if (rk_input_at(rk_world_game(world), i)->press) continue;
    rk_value value = i < message->held_count ? message->held[i] : rk_bool(false);
    holding = holding || rk_bool_or(value, true);
    if (rk_equal(value, seat->held.items[i])) continue;
    rk_replace(&seat->held.items[i], rk_retain(value));
    enqueue(seat, tick, 0, (rk_action){RK_ACTION_HOLD, .index = i, .value = value});
  }
  /* Counted in ticks, so that a stall of this host's own is not taken for a silent page. */
  seat->silence_tick = holding ? tick + rk_world_ticks(world, RK_WIRE_SILENCE_MS / 1000.0) : 0;
}

static rk_action press_of(const rk_message *message) {
  rk_value target = message->target ? rk_ref(message->target) : rk_nil();
  switch (message->type) {
    case RK_MESSAGE_PRESS: return (rk_action){RK_ACTION_PRESS, .index = message->input};
    case RK_MESSAGE_INTERACT: return (rk_action){RK_ACTION_INTERACT, .value = target};
    case RK_MESSAGE_CAST:
      return (rk_action){RK_ACTION_CAST, .name = message->name, .value = target};
    default: return (rk_action){RK_ACTION_CANCEL_CAST};
  }
}

static bool fits_game(const rk_game *game, const rk_message *message) {
  for (size_t i = 0; i < message->held_count; i++) {
    const rk_input *held = rk_input_at(game, i);
    if (!held || !rk_input_takes(held, message->held[i])) return false;
  }
  if (message->type != RK_MESSAGE_PRESS) return true;
  const rk_input *input = rk_input_at(game, message->input);
  return input && input->press;
}

/* It may close the link. */
void rk_inputs_receive(rk_link *link, const rk_message *message) {
  rk_seat *seat = link->seat;
  const rk_room *room = seat->room;
  if (message->type == RK_MESSAGE_ACK || message->type == RK_MESSAGE_PROBE) return;
  if (room->state != RK_ROOM_OPEN) return;
  if (!fits_game(rk_world_game(room->world), message))
    rk_link_close(link, RK_CLOSE_BAD_MESSAGE, "the game has no such input");
  else if (seat->inputs.count >= RK_INPUTS_QUEUED_MAX)
    rk_link_close(link, RK_CLOSE_TOO_FAST, "too many inputs are waiting");
  else if (message->type == RK_MESSAGE_INPUT)
    receive_held(seat, message);
  else if (!room->paused)
    enqueue(seat, settle_tick(seat, message->tick), message->number, press_of(message));
  else if (link->viewer)
    rk_stream_pressed(link->viewer, message->number);
}

/* Presses keep their order, so one that waits holds up those after it. */
typedef struct press_turn {
  uint64_t buttons;
  bool blocked;
  /* A page that presses in every tick would never catch up, so a backlog has its end. */
  bool skips;
} press_turn;

/* Returns false where it must wait for a later tick. */
static bool settle_press(rk_seat *seat, const rk_queued_input *input, press_turn *turn) {
  if (turn->blocked) return false;
  rk_session *session = &seat->sessions.items[0];
  bool applies = !input->number || input->number > session->press;
  if (applies && input->action.type == RK_ACTION_PRESS) {
    /* Two presses of one button that arrive together are still two: the second waits a tick. */
    uint64_t bit = (uint64_t)1 << (input->action.index % RK_INPUTS_MAX);
    applies = !(turn->buttons & bit);
    turn->buttons |= bit;
    turn->blocked = !applies && !turn->skips;
    if (turn->blocked) return false;
  }
  if (applies) rk_room_do(seat->room, input->action);
  if (input->number > session->press) session->press = input->number;
  if (input->number && seat->link && seat->link->viewer)
    rk_stream_pressed(seat->link->viewer, session->press);
  return true;
}

void rk_inputs_apply(rk_seat *seat) {
  if (seat->state != RK_SEAT_PLAYING || !(seat->inputs.count || seat->silence_tick)) return;
  const rk_world *world = seat->room->world;
  uint64_t tick = rk_world_tick(world);
  press_turn turn = {.skips = seat->backlog_ticks >=
                              rk_world_ticks(world, RK_PRESS_BACKLOG_SECONDS_MAX)};
  size_t kept = 0;
  for (size_t i = 0; i < seat->inputs.count; i++) {
    const rk_queued_input *input = &seat->inputs.items[i];
    bool done = input->tick <= tick;
    if (done && is_held(&input->action))
      apply_held(seat, input->action);
    else if (done)
      done = settle_press(seat, input, &turn);
    if (done)
      release(input);
    else
      seat->inputs.items[kept++] = *input;
  }
  seat->inputs.count = kept;
  seat->backlog_ticks = turn.blocked ? seat->backlog_ticks + 1 : 0;
  if (seat->silence_tick && tick >= seat->silence_tick && !seat->inputs.count && !turn.buttons) {
    rk_inputs_reset(seat);
    rk_room_do(seat->room, (rk_action){RK_ACTION_CLEAR, seat->character});
  }
}
