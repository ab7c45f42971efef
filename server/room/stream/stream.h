/* What one room tells its pages: a welcome with a snapshot, then deltas with events. It has no
 * clock and does no I/O. It only reads the world, and is the one caller of rk_world_take_changes.
 */
#pragma once

#include "protocol/wire.h"
#include "world/world.h"

/* The numbering of a game's traits, fields and topics, and the rest of what every welcome says. One
 * serves all the rooms of a game. */
typedef struct rk_catalog rk_catalog;

/* `scripts` is a map from the path of each Lua file that pages run ("predicted.lua", and what it
 * requires) to its source, or nil. The game must outlive the catalog. */
rk_catalog *rk_catalog_create(const rk_game *game, const rk_rules *rules, rk_value scripts);
void rk_catalog_destroy(rk_catalog *catalog);

typedef struct rk_stream rk_stream;

/* One connection's place in the stream. */
typedef struct rk_viewer rk_viewer;

/* The world, opened or not, and the catalog must outlive the stream. */
rk_stream *rk_stream_create(rk_world *world, const rk_catalog *catalog);

/* Also removes its viewers. */
void rk_stream_destroy(rk_stream *stream);

/* For rules that were reloaded: a catalog of the same game. Every viewer is welcomed again. */
void rk_stream_set_catalog(rk_stream *stream, const rk_catalog *catalog);

typedef struct rk_viewer_def {
  void *context; /* The caller's own, handed back with each message. */
  rk_id character;
  rk_value player_id, token; /* Text, for the welcome. */
} rk_viewer_def;

/* She is welcomed in the next send, with the events that follow this call. A new connection is a
 * new viewer, even where it resumes a character. Remove a viewer before the send that follows her
 * character's end. */
rk_viewer *rk_stream_add(rk_stream *stream, const rk_viewer_def *def);
void rk_stream_remove(rk_stream *stream, rk_viewer *viewer);

/* Call it from the world's observer, with every event. */
void rk_stream_event(rk_stream *stream, const rk_event *event);

/* Call it with each of her messages as it arrives, between ticks, before any is queued for its
 * tick. It takes the acknowledgement and measures the arrival margin. That is all there is to do
 * for an ack or a probe. */
void rk_stream_hear(rk_stream *stream, rk_viewer *viewer, const rk_message *message);

/* The press, interact, cast or cancel of this number has now been applied, or thrown away. */
void rk_stream_pressed(rk_viewer *viewer, uint64_t number);

/* A command's answer. It goes in the next send, after the state that the command wrote. */
void rk_stream_reply(rk_viewer *viewer, uint64_t number, rk_value reply);
void rk_stream_refuse(rk_viewer *viewer, uint64_t number, const char *message);

/* Whether the room stands still, as it does without a store. Go on sending meanwhile. */
void rk_stream_set_paused(rk_stream *stream, bool paused);

enum {
  RK_STREAM_HEADROOM_BYTES = 16,            /* Free before each message, for its framing. */
  RK_STREAM_EVENT_BYTES_MAX = 1024 * 1024,  /* In one send. Pages miss the events past it. */
  RK_STREAM_UNREAD_BYTES_MAX = 1024 * 1024, /* Unacknowledged, after which she is stalled. */
  RK_STREAM_WAITING_BYTES_MAX = 256 * 1024, /* Answers and notices kept for one who is stalled. */
};

/* Neither function may call the stream. */
typedef struct rk_stream_sink {
  void *context;
  /* One WebSocket message, valid for the call. It and its headroom may be written over. */
  void (*message)(void *context, void *viewer_context, uint8_t *bytes, size_t size);
  /* She has stopped reading, and too much waits for her: close her with RK_CLOSE_TRY_AGAIN. She is
   * told of once, and sent nothing more. */
  void (*overflow)(void *context, void *viewer_context);
} rk_stream_sink;

/* Whether a tick has run since the last send, or her welcome or an answer waits for the next. */
bool rk_stream_owes(const rk_stream *stream, const rk_viewer *viewer);

/* Call it between ticks at the game's `sendRate`, with viewers or without; an extra call, as before
 * a close, does no harm. It yields at most one message for each viewer. One who has nothing to hear
 * gets a heartbeat each second. */
void rk_stream_send(rk_stream *stream, const rk_stream_sink *sink);
