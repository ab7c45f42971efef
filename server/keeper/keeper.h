/* The keeper holds all of a process's rooms. It has no clock and does no I/O: time is an argument,
 * in microseconds of a monotonic clock; it makes store requests and is handed their results later;
 * and it reaches connections through rk_link_ops. The daemon, headless tests and the crash
 * simulator all drive it the same way:
 *
 *   call anything; then pass on what rk_keeper_take_request gives, and call rk_keeper_advance when
 *   rk_keeper_wake_us comes.
 *
 * No callback may call back into the keeper, except for the functions that take a const pointer. */
#pragma once

#include "protocol/wire.h"
#include "room/action.h"
#include "saves/request.h"

typedef struct rk_keeper rk_keeper;
typedef struct rk_room rk_room;
typedef struct rk_link rk_link; /* A connection that has said hello. */

/* A game as loaded at one time. The caller owns it, and keeps it unchanged until it is retired. */
typedef struct rk_edition {
  const rk_game *game;
  const rk_rules *rules;
  rk_value page_sources; /* rk_script_page_sources, or nil. */
  rk_value bundle;       /* For recordings alone: rk_loader_bundle, and the game's hash. */
  uint64_t hash;
  bool deployed;
  void *context; /* The caller's own. */
} rk_edition;

typedef enum rk_note {
  RK_NOTE_INFO,
  RK_NOTE_WARNING,
  RK_NOTE_GAME,   /* A warning from a room's world, or what its script printed. */
  RK_NOTE_SCRIPT, /* RK_LOG_SCRIPT. */
  RK_NOTE_ERROR,  /* An operator must act: a refused record, a store that is away. */
} rk_note;

/* Any function may be NULL. */
typedef struct rk_keeper_hooks {
  void *context;
  /* `room` is NULL for what concerns the whole host. */
  void (*log)(void *context, const rk_room *room, rk_note level, const char *message);
  /* Just before each tick, for whoever has a clock to time it. */
  void (*ticking)(void *context, const rk_room *room);
  /* As rk_observer's. */
  void (*event)(void *context, const rk_room *room, rk_world *world, const rk_event *event);
  /* The room is about to be freed, with its world. `problem` is NULL after an orderly close. */
  void (*closed)(void *context, const rk_room *room, const char *problem);
  /* An edition given to rk_keeper_serve has been replaced, and no room runs it any more. */
  void (*retired)(void *context, const rk_edition *edition);
  /* The answer to rk_keeper_list or rk_keeper_quick_join; nil while the store is away. */
  void (*listed)(void *context, uint64_t tag, rk_value answer);
  /* The next bytes of a room's recording, or NULL after its last. Setting it turns recording on. */
  void (*record)(void *context, const rk_room *room, const uint8_t *bytes, size_t size);
  /* Times the systems of a room that is being inspected. Nothing else depends on it. */
  uint64_t (*stopwatch_ns)(void *context);
  /* The processor's time that the keeper's thread has used since the last call. It decides whose
   * turn it is, and when the host is full. With NULL, all work is taken to be free. */
  uint64_t (*lap_ns)(void *context);
  /* Seconds since 1970, for `world.now`. Without it a room's date starts at 0. A room that is
   * stepped by hand asks only as it opens. */
  double (*date)(void *context, const rk_room *room);
} rk_keeper_hooks;

typedef struct rk_keeper_def {
  rk_store_host host;
  uint64_t seed;     /* For new rooms' seeds, and quick join's room ids. */
  uint32_t lease_ms; /* 5,000. */
  uint32_t pause_ms; /* 10,000: how long a room plays on with a checkpoint that has not landed. */
  uint32_t empty_ms; /* 5,000: how long an empty room stays open. */
  size_t rooms_max;  /* 10,000 open at once. */
  uint32_t new_rooms_per_minute; /* 30, for one `origin` of rk_join. */
  /* Time moves no room: each ticks by rk_room_step alone, and stays open until it is closed. Held
   * inputs never lapse. */
  bool by_hand;
  rk_keeper_hooks hooks;
} rk_keeper_def;

rk_keeper_def rk_keeper_defaults(void);
rk_keeper *rk_keeper_create(const rk_keeper_def *def, uint64_t now_us);

/* As a crash would: it writes nothing, frees every link without a word, and calls no hook but
 * `record`'s last. */
void rk_keeper_destroy(rk_keeper *keeper);

/* Serves a game, or replaces the one of that name. With the same `game`, open rooms take the new
 * rules at once. Otherwise they hand over, and their players resume in rooms of the new edition. */
void rk_keeper_serve(rk_keeper *keeper, const rk_edition *edition);

/* Time and the store. */

/* Runs the ticks, retries and renewals that are due. */
void rk_keeper_advance(rk_keeper *keeper, uint64_t now_us);

/* When rk_keeper_advance next has work. Any call that takes a keeper, room or link may move it. */
uint64_t rk_keeper_wake_us(const rk_keeper *keeper);

/* The oldest request not yet taken, which the caller then owns. Each needs exactly one answer, in
 * any order. */
bool rk_keeper_take_request(rk_keeper *keeper, rk_store_request *request);

/* Takes the result, and leaves it zeroed. */
void rk_keeper_answer(rk_keeper *keeper, rk_store_result *result, uint64_t now_us);

/* Connections. */

/* After `close` or `relay` the link is gone, and no more calls come. */
typedef struct rk_link_ops {
  /* One binary message, as rk_stream_sink gives it: writable, with RK_STREAM_HEADROOM_BYTES free
   * before it. NULL for a player with no page, who gets no stream. */
  void (*send)(void *context, uint8_t *bytes, size_t size);
  /* `reason` is the close's name, then perhaps ": " and some words: 123 bytes at most. What was
   * sent before should still arrive. */
  void (*close)(void *context, rk_close code, const char *reason);
  /* The room lives at another host's `address`. Nothing has been sent. With NULL here, as for a
   * connection that was itself relayed, the link is closed with `try-again`. */
  void (*relay)(void *context, const char *address);
  /* A command's answer, for a player with no page. `error` is NULL on success. May be NULL. */
  void (*reply)(void *context, uint64_t id, rk_value reply, const char *error);
} rk_link_ops;

/* Everything is copied, but for `ops` and `context`. */
typedef struct rk_join {
  const char *game, *room;
  const char *player; /* Her verified id: UTF-8, of 1 to RK_STORE_PLAYER_BYTES_MAX bytes. */
  const char *token;  /* For the welcome. May be NULL. */
  rk_value name;      /* Her display name, or nil. */
  uint64_t session;   /* From the hello, as are `attempt` and `resume`. */
  uint64_t attempt;
  bool resume;
  bool guest;      /* A store that is short of space takes no new room or player from a guest. */
  uint64_t origin; /* A hash of her address, to limit new rooms by. 0 is spared the limit. */
  const rk_link_ops *ops;
  void *context;
} rk_join;

/* Opens the room if need be, and seats her once the store has given her to it. Answers NULL where
 * `close` has already been called. */
rk_link *rk_keeper_join(rk_keeper *keeper, const rk_join *join, uint64_t now_us);

/* One whole message after the hello. A bad one closes the link. */
void rk_link_receive(rk_link *link, const uint8_t *bytes, size_t size, uint64_t now_us);

/* Her connection is lost. It frees the link, and calls none of its functions. */
void rk_link_drop(rk_link *link);

/* The same, where her tab has woken, her proxy has cut her connection, or a host that was relaying
 * her has stopped for a deploy. That is no disconnect, so she has some seconds to resume before it
 * counts as one. */
void rk_link_suspend(rk_link *link);

/* What messages do, for a player with no page. Each takes effect in the room's next tick.
 * rk_link_act takes RK_ACTION_MOVE and those after it, and fills in the character. A command's `id`
 * rises from 1 within a session, and the answers up to `settled` are forgotten. A leave closes the
 * link once it is committed. */
void rk_link_act(rk_link *link, const rk_action *action);
void rk_link_command(rk_link *link, uint64_t id, uint64_t settled, rk_value name, rk_value payload);
void rk_link_leave(rk_link *link);

/* 0 until the tick that seats her. */
rk_id rk_link_character(const rk_link *link);

/* Rooms. A pointer to one is good until the `closed` hook. */

/* Opens a room with an edition of its own, which is never retired and must outlive the room. It is
 * open once its claim is answered, or else `closed` says why not. Joins find it by its game's name,
 * served or not. Answers NULL if that room is here already. */
rk_room *rk_keeper_open(rk_keeper *keeper, const rk_edition *edition, const char *id,
                        uint64_t seed);

rk_room *rk_keeper_find(const rk_keeper *keeper, const char *game, const char *id);

/* In no order; NULL past the last. */
rk_room *rk_keeper_room_at(const rk_keeper *keeper, size_t index);

const char *rk_room_game(const rk_room *room);
const char *rk_room_id(const rk_room *room);
uint64_t rk_room_epoch(const rk_room *room);

/* NULL until it is open. */
rk_world *rk_room_world(const rk_room *room);

/* One tick of an open room, with the checkpoint that it may make due. */
void rk_room_step(rk_room *room);

/* Between ticks, for a room from rk_keeper_open. The edition must have the same `game`. */
void rk_room_set_edition(rk_room *room, const rk_edition *edition);

/* Commits now, changed or not; or after the checkpoint that is in flight. */
void rk_room_checkpoint(rk_room *room);

/* Everyone leaves and is told `kicked`, the room commits, and it closes. No hand-over. */
void rk_room_close(rk_room *room);

/* Stops with nothing more written, and gives its lease back. */
void rk_room_abandon(rk_room *room);

/* She leaves, and is told `kicked`. Answers false if she is not here. */
bool rk_room_kick(rk_room *room, const char *player);

/* `{game, id, state, epoch, tick, paused, checkpointAgeSeconds, maxPlayers, players: [{id,
 * connected, character}], load, slowed, work, suspended}`. The last is rk_world_suspended_rules. */
rk_value rk_room_summary(const rk_room *room);

/* The summary with `world` (rk_engine_dump), `errors` and `events` (the latest of each, oldest
 * first: `{tick, message, count}` and `{tick, topic, payload}`) and `systems` (`[{name,
 * microseconds}]`, a mean for one tick). A deployed room gathers events and times only for a minute
 * after a call. */
rk_value rk_room_inspect(rk_room *room);

/* The host. */

/* Both answer false for a game that is not served, and otherwise through `listed`, in a later call.
 * A listing is `{rooms: [{id, players, maxPlayers}]}` and spans every host. A quick join is
 * `{room}`: the fullest with a free seat, which is kept for a few seconds, or one not yet open. */
bool rk_keeper_list(rk_keeper *keeper, const char *game, uint64_t tag, uint64_t now_us);
bool rk_keeper_quick_join(rk_keeper *keeper, const char *game, uint64_t tag, uint64_t now_us);

/* Takes no more joins, and hands every room over: each commits, then closes its connections with
 * `restarting`. The keeper is drained when rk_keeper_room_at has no room to give. */
void rk_keeper_drain(rk_keeper *keeper, uint64_t now_us);

/* NULL while it takes players, or else why not. */
const char *rk_keeper_unready(const rk_keeper *keeper);

/* Its loop has no time for more. It turns newcomers away, and still lets players resume. */
bool rk_keeper_is_full(const rk_keeper *keeper);

enum { RK_HISTOGRAM_BUCKETS = 16 };

/* Bucket i counts what was over bucket i-1's bound and at most 250 us * 2^i. The last has no
 * bound. */
typedef struct rk_histogram {
  uint64_t buckets[RK_HISTOGRAM_BUCKETS], count, sum_us;
} rk_histogram;

void rk_histogram_add(rk_histogram *histogram, uint64_t us);

typedef struct rk_keeper_stats {
  /* As of now. */
  size_t rooms, rooms_paused, rooms_slowed, players_connected, players_dropped;
  double load;                /* The fraction of the loop that counts toward its being full. */
  uint64_t checkpoint_age_us; /* Of the oldest checkpoint that has not landed, or 0. */
  uint64_t store_bytes;       /* As the last renewal found, like `store_cramped`. */
  bool store_cramped;
  /* Since the start. */
  uint64_t ticks, ticks_slipped, joins, commands, script_errors;
  uint64_t checkpoints, checkpoint_bytes, store_failures, rooms_fenced, records_refused;
  uint64_t store_rejections;
  uint64_t budget_overruns, rule_suspensions, rooms_overworked, newcomers_refused;
  rk_histogram tick_lateness, checkpoint_latency;
} rk_keeper_stats;

rk_keeper_stats rk_keeper_read_stats(const rk_keeper *keeper);
