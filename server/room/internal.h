/* What the keeper's files share. There are two state machines.
 *
 *   A room   CLAIMING -> OPEN -> CLOSING -> freed              room.c, checkpoint.c
 *   A seat   WAITING <-> ADMITTING -> ADMITTED -> PLAYING      seats.c
 *            -> LEFT -> RELEASING -> freed
 *
 * Three rules keep the promise. A player's record is written only by a checkpoint of the room that
 * holds her, from the same tick as the room's. She is released only by such a checkpoint. And a
 * room has one in flight, which is repeated unchanged until the store says what became of it.
 *
 * A room is freed only while a store result is being handled, so every other path may walk rooms
 * freely. */
#pragma once

#include "base/id_map.h"
#include "keeper/keeper.h"
#include "room/recording.h"
#include "room/sessions.h"
#include "room/stream/stream.h"
#include "world/budget.h"

#include <string.h>

#define RK_MS ((uint64_t)1000)
#define RK_SECOND (1000 * RK_MS)
#define RK_NEVER UINT64_MAX

enum {
  RK_JOIN_WAIT_MS = 10000, /* Past one lease: how long a connection waits for a seat. */
  RK_JOINS_WAITING_MAX = 2 * RK_PLAYERS_MAX, /* At one room. */
  RK_ASK_AGAIN_MS = 100,                     /* For a room or a player that another has. */
  RK_SUSPEND_SECONDS = 10,                   /* See rk_link_suspend. */
  RK_INPUTS_QUEUED_MAX = 512,
  RK_INPUT_LEAD_SECONDS_MAX = 1,
  RK_PRESS_BACKLOG_SECONDS_MAX = 1,
  RK_ORIGIN_SLOTS = 4096,
};

typedef struct rk_seat rk_seat;
typedef struct rk_lane rk_lane;
typedef struct rk_lobby rk_lobby;

/* An edition with the rooms that run it. */
typedef struct rk_version {
  const rk_edition *edition;
  rk_catalog *catalog;
  size_t users;       /* Its rooms, and its lobby while it is the one served. */
  bool served;        /* It came from rk_keeper_serve. */
  uint64_t long_pass; /* The latest pass of the schedule in which one of its rooms took long. */
} rk_version;

struct rk_link {
  rk_keeper *keeper;
  const rk_link_ops *ops;
  void *context;
  rk_value game, room_id, player, token, name;
  uint64_t session, attempt, origin, deadline_us;
  bool resume, guest;
  rk_room *room;
  rk_seat *seat;     /* NULL while it is in the room's `waiting`. */
  rk_viewer *viewer; /* Set while a page is being sent the stream. */
  bool welcomed, overflowed;
};

typedef enum rk_seat_state {
  RK_SEAT_WAITING,   /* Another room holds her. */
  RK_SEAT_ADMITTING, /* The store has been asked. */
  RK_SEAT_ADMITTED,  /* The room holds her, and she joins in the next tick. */
  RK_SEAT_PLAYING,   /* She has a character, connected or not. */
  RK_SEAT_LEFT,      /* The next checkpoint releases her. */
  RK_SEAT_RELEASING, /* The one in flight does. */
} rk_seat_state;

/* Each owns its values. */
typedef struct rk_queued_input {
  uint64_t tick, number;
  rk_action action;
} rk_queued_input;

typedef struct rk_queued_command {
  uint64_t number, settled;
  rk_value name, payload;
} rk_queued_command;

typedef struct rk_owed_reply {
  uint64_t number, seq; /* It waits for that checkpoint. */
  rk_value reply;
} rk_owed_reply;

struct rk_seat {
  rk_room *room;
  rk_seat_state state;
  rk_value player;
  rk_link *link; /* NULL once her connection is lost. */
  /* ADMITTING: the request's tag. Later: the first tag to be drawn while the room held her. */
  uint64_t tag;
  uint64_t retry_us;
  rk_value next_room; /* A room of this host that waits for her. */

  rk_id character;
  bool leaving;        /* She has asked to. */
  bool connected;      /* As the world has it. */
  uint64_t lapse_tick; /* With no link: when she drops or, once dropped, leaves. */
  rk_close farewell;   /* What her link is told once she is released. */

  rk_value stored; /* Her record as last read, or put in a checkpoint. */
  rk_value last;   /* LEFT: her character's last record, or nil if she never had one here. */
  rk_sessions sessions;

  RK_ARRAY(rk_queued_command) commands;
  RK_ARRAY(rk_owed_reply) owed;
  RK_ARRAY(rk_queued_input) inputs;
  /* What she holds once the queue has been applied. */
  double move_x, move_y;
  RK_ARRAY(rk_value) held;
  uint64_t silence_tick;  /* When that goes neutral, or 0. */
  uint64_t backlog_ticks; /* For how long presses have been waiting their turn. */
};

typedef enum rk_room_state { RK_ROOM_CLAIMING, RK_ROOM_OPEN, RK_ROOM_CLOSING } rk_room_state;

/* What a closing room's last request is. */
typedef enum rk_ending { RK_END_CLOSE, RK_END_HAND_OVER, RK_END_ABANDON } rk_ending;

typedef struct rk_checkpoint {
  uint64_t seq;      /* Of the latest that was made. */
  uint64_t revision; /* The world's, at that time. */
  uint64_t tick;
  uint64_t due_ticks; /* Until the next regular one. */
  bool wanted;        /* Make one as soon as may be, if anything has changed. */
  bool forced;        /* Even if nothing has. */
  bool
      stale_record; /* The store has a room's record, which a world that is not saved must clear. */
  bool in_flight, failing;
  rk_store_request request; /* The one in flight, for retries. */
  uint64_t made_us, landed_us, backoff_us;
} rk_checkpoint;

typedef struct rk_system_time {
  rk_value name;
  uint64_t total_ns;
} rk_system_time;

typedef struct rk_watch {
  uint64_t until_us;
  rk_value errors, events;
  RK_ARRAY(rk_system_time) systems;
  size_t running; /* One more than the index of the system being timed, or 0. */
  uint64_t started_ns, ticks;
  rk_budget_stats budget; /* As last added to the keeper's counts. */
  uint64_t lines_paid_us, lines_left_out, left_out_due_us;
} rk_watch;

/* What a room takes of the loop's time, and what it is owed. */
typedef struct rk_pace {
  unsigned owed;           /* Beats that are due and have not run. */
  bool queued;             /* It is in the keeper's `queue`. */
  double beat_ns;          /* The mean cost of a beat, with its share of sends and checkpoints. */
  uint64_t recent_ns;      /* Taken since the load was last weighed. */
  double usage;            /* The fraction of the loop that it has lately taken. */
  bool slipped;            /* It has lost beats since the load was last weighed. */
  unsigned slow_weighings; /* Rises while it loses beats, and falls while it does not. */
  bool slowed;
  unsigned hopeless_ticks; /* In a row. */
} rk_pace;

/* How busy the host's loop is. See load.c. */
typedef struct rk_load {
  uint64_t weighed_us, outside_ns; /* When it was last weighed, and the work since in no room. */
  double outside, total;           /* Fractions of the loop. */
  double ceiling;                  /* The total at which the host became full. */
  unsigned behind_weighings;       /* In a row, in which ordinary rooms lost beats. */
  bool behind, full;
  uint64_t busy_us; /* The last time that the host was too busy to recover. */
} rk_load;

struct rk_room {
  rk_keeper *keeper;
  rk_version *version;
  const rk_room_settings *settings;
  rk_value game, id;
  rk_room *same_hash; /* The next in its chain of `rooms_by_name`. */
  size_t index;       /* In `rooms`. */
  rk_lane *lane;

  rk_room_state state;
  rk_ending ending;
  bool pinned; /* From rk_keeper_open. */
  bool paused, ticking;
  char *problem;
  uint64_t seed, epoch;
  uint64_t tag;      /* Of its claim or commit that awaits an answer, or 0. */
  uint64_t retry_us; /* When to ask again, or RK_NEVER. */
  uint64_t occupied_us;
  unsigned send_credit;
  bool send_due;
  size_t first_commander; /* The seat whose commands run first in the next tick. */
  rk_pace pace;

  rk_world *world;
  rk_stream *stream;
  RK_ARRAY(rk_seat *) seats;   /* In the order of their coming. */
  RK_ARRAY(rk_link *) waiting; /* For the room to open, or for her old seat to be released. */
  rk_checkpoint checkpoint;
  rk_watch watch;
  rk_recording recording;
};

struct rk_keeper {
  rk_keeper_def def;
  uint64_t now_us, random, next_tag;
  bool draining;
  rk_keeper_stats stats;
  rk_unpacker unpacker;

  RK_ARRAY(rk_lobby *) lobbies;
  RK_ARRAY(rk_lane *) lanes;
  RK_ARRAY(rk_room *) queue; /* Costly rooms that are owed beats. */
  uint64_t pass, greedy_rest_us;
  rk_load load;
  RK_ARRAY(rk_room *) rooms;
  rk_id_map rooms_by_name, rooms_by_tag, rooms_by_epoch;
  rk_id_map holders; /* A game and a player, to the seat that the store has given her to. */

  RK_ARRAY(rk_store_request) outbox;
  size_t outbox_taken;
  uint64_t renewal_tag, renewal_us; /* When it was sent or, with no tag, when it is due. */
  bool store_failed;                /* Since the last renewal that was answered. */
  bool cramped;
  size_t commits_failing;
  uint64_t away_since_us; /* RK_NEVER while the store is well. */

  uint64_t origins[RK_ORIGIN_SLOTS]; /* When each has its whole allowance of new rooms again. */
};

/* A value that borrows the text. */
static inline rk_value rk_text_view(const char *text) {
  return (rk_value){.type = RK_TEXT, .size = (uint32_t)strlen(text), .text = text};
}

/* A caller may pass a time that it read a moment ago, and ages must never come out negative. */
static inline void rk_keeper_set_time(rk_keeper *keeper, uint64_t now_us) {
  if (now_us > keeper->now_us) keeper->now_us = now_us;
}

/* keeper.c */
uint64_t rk_keeper_random(rk_keeper *keeper);
uint64_t rk_keeper_key(const rk_keeper *keeper, rk_value game, rk_value name);
void rk_keeper_log(const rk_keeper *keeper, const rk_room *room, rk_note level, const char *format,
                   ...) RK_PRINTF(4, 5);
void rk_keeper_enlist(rk_keeper *keeper, rk_room *room);
void rk_keeper_delist(rk_keeper *keeper, rk_room *room);
rk_version *rk_version_create(const rk_edition *edition);
void rk_version_release(rk_keeper *keeper, rk_version *version);

/* lobby.c */
rk_lobby *rk_lobby_find(const rk_keeper *keeper, const char *game);
rk_lobby *rk_lobby_create(rk_keeper *keeper, const char *game);
void rk_lobby_destroy(rk_lobby *lobby);
void rk_lobby_arrived(rk_lobby *lobby, const char *room);
void rk_lobby_shun(const rk_room *room);                   /* For one that cannot be opened. */
void rk_lobby_rest(const rk_room *room, uint64_t seconds); /* Meanwhile it is not opened here. */
bool rk_lobby_is_resting(const rk_lobby *lobby, const char *room, uint64_t now_us);
void rk_lobby_answer(rk_keeper *keeper, const rk_store_result *result);

typedef struct rk_lobby_caller {
  uint64_t tag;
  bool quick;
} rk_lobby_caller;

/* Seats that quick join has promised in one room. */
typedef struct rk_promise {
  char room[RK_STORE_NAME_BYTES_MAX + 1];
  uint32_t seats;
  uint64_t until_us, rest_until_us;
} rk_promise;

/* A served game, across its editions. */
struct rk_lobby {
  rk_value name;
  rk_version *version;
  uint64_t tag;  /* Of the listing that awaits an answer, or 0. */
  bool filtered; /* That listing leaves out the rooms that are full. */
  RK_ARRAY(rk_lobby_caller) callers;
  RK_ARRAY(rk_promise) promises;
};

/* schedule.c */
void rk_schedule_add(rk_room *room);
void rk_schedule_remove(rk_room *room);
void rk_schedule_run(rk_keeper *keeper);
uint64_t rk_schedule_wake_us(const rk_keeper *keeper);
uint64_t rk_schedule_first_checkpoint(const rk_room *room, uint64_t interval_ticks);
void rk_schedule_free(rk_keeper *keeper);

/* load.c */

/* Charges the time since the last call to the room, or for NULL to none, and returns it. */
uint64_t rk_load_charge(rk_keeper *keeper, rk_room *room);
void rk_load_weigh(rk_keeper *keeper);

/* Whether the room could not keep its rate even if it were alone. */
bool rk_room_is_greedy(const rk_room *room);

/* After each beat, with what it took. It closes a room that nothing else has helped. */
void rk_load_judge_beat(rk_room *room, uint64_t took_ns);

/* Its seats that are taken. A room that takes no newcomers is listed as full, on every host. */
size_t rk_load_seats_listed(const rk_room *room);

/* Why the link may have no new seat now, or NULL. `room` is NULL where it is yet to be opened. */
const char *rk_load_refusal(const rk_link *link, const rk_room *room);

/* leases.c */
rk_store_request rk_request_for(const rk_room *room, rk_store_op op);
uint64_t rk_request_send(rk_keeper *keeper, rk_room *room, rk_store_request taken_request);
void rk_leases_run(rk_keeper *keeper);
uint64_t rk_leases_wake_us(const rk_keeper *keeper);

/* room.c */
rk_room *rk_room_create(rk_keeper *keeper, rk_version *version, rk_value id, uint64_t seed);
void rk_room_free(rk_room *room);
void rk_room_set_version(rk_room *room, rk_version *version);
void rk_room_claimed(rk_room *room, const rk_store_result *result);
void rk_room_beat(rk_room *room);

/* The send and the checkpoint that its beats have made due. */
void rk_room_follow_up(rk_room *room);
bool rk_room_act(rk_room *room, const rk_action *action, rk_value *result, rk_error *error);
void rk_room_do(rk_room *room, rk_action action);
void rk_room_send(rk_room *room);
/* Between ticks: delivers the waiting events, which no checkpoint may pass over. */
void rk_room_deliver(rk_room *room);
void rk_room_hand_over(rk_room *room);
void rk_room_fail(rk_room *room, const char *what, const rk_error *cause);
void rk_room_fenced(rk_room *room);
void rk_room_finish(rk_room *room);

/* checkpoint.c */
void rk_checkpoint_start(rk_room *room);
void rk_checkpoint_send(rk_room *room);
void rk_checkpoint_answer(rk_room *room, const rk_store_result *result);
void rk_checkpoint_forget(rk_room *room);

/* links.c */
void rk_link_place(rk_link *link);
void rk_link_close(rk_link *link, rk_close code, const char *detail);
void rk_link_free(rk_link *link);
void rk_waiting_place(rk_room *room);
void rk_waiting_close(rk_room *room, rk_close code, const char *detail);
void rk_waiting_relay(rk_room *room, const char *address);
void rk_waiting_expire(rk_room *room);
void rk_waiting_limit_new_room(rk_room *room);

/* seats.c */
rk_seat *rk_seat_find(const rk_room *room, rk_value player);
bool rk_is_seated_on_host(const rk_link *link);
size_t rk_seats_taken(const rk_room *room);
void rk_seat_link(rk_room *room, rk_link *link);
void rk_seat_admitted(rk_room *room, const rk_store_result *result);
void rk_seat_leave(rk_seat *seat, rk_close farewell);
void rk_seat_wanted(rk_room *room, rk_value player, uint64_t as_of_tag);
void rk_seat_remove(rk_seat *seat, rk_close code);
void rk_seat_free(rk_seat *seat);
void rk_seats_tend(rk_room *room);
void rk_seats_depart(rk_room *room);
void rk_seats_arrive(rk_room *room);
void rk_seat_notice_drop(rk_seat *seat);

/* inputs.c */
void rk_inputs_receive(rk_link *link, const rk_message *message);
void rk_inputs_apply(rk_seat *seat);
void rk_inputs_reset(rk_seat *seat);

/* commands.c */
void rk_commands_run(rk_room *room);
void rk_commands_committed(rk_seat *seat, uint64_t seq);
void rk_commands_reset(rk_seat *seat);

/* watch.c */
rk_observer rk_watch_observer(rk_room *room);
void rk_watch_free(rk_watch *watch);
