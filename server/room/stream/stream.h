/* What one room tells its pages: a welcome with a snapshot, then deltas with events. It has no
 * clock and does no I/O. It only reads the world, and is the one caller of rk_world_take_changes.
 */
#pragma once

#include "protocol/wire.h"
#include "room/stream/catalog.h"
#include "room/stream/stream_limits.h"
#include "room/stream/viewer_def.h"
#include "world/world.h"

typedef struct rk_stream rk_stream;

/* The world, opened or not, and the catalog must outlive the stream. */
rk_stream *rk_stream_create(rk_world *world, const rk_catalog *catalog);

/* Also removes its viewers. */
void rk_stream_destroy(rk_stream *stream);

/* For rules that were reloaded: a catalog of the same game. Every viewer is welcomed again. */
void rk_stream_set_catalog(rk_stream *stream, const rk_catalog *catalog);

/* The viewer is welcomed in the next send, with the events that follow this call. A new connection
 * is a new viewer, even where it resumes a character. Remove a viewer before the send that follows
 * its character's end. */
rk_viewer *rk_stream_add(rk_stream *stream, const rk_viewer_def *def);
void rk_stream_remove(rk_stream *stream, rk_viewer *viewer);

/* Call it from the world's observer, with every event. */
void rk_stream_event(rk_stream *stream, const rk_event *event);

/* Call it with each of a viewer's messages as it arrives, between ticks, before any is queued for
 * its tick. It takes the acknowledgement and measures the arrival margin. That is all there is to
 * do for an ack or a probe. */
void rk_stream_hear(rk_stream *stream, rk_viewer *viewer, const rk_message *message);

/* The press, interact, cast or cancel of this number has now been applied, or thrown away. */
void rk_stream_pressed(rk_viewer *viewer, uint64_t number);

/* A command's answer. It goes in the next send, after the state that the command wrote. */
void rk_stream_reply(rk_viewer *viewer, uint64_t number, rk_value reply);
void rk_stream_refuse(rk_viewer *viewer, uint64_t number, const char *message);

/* Whether the room stands still, as it does without a store. Go on sending meanwhile. */
void rk_stream_set_paused(rk_stream *stream, bool paused);

/* Neither function may call the stream. */
typedef struct rk_stream_sink {
  void *context;
  /* One WebSocket message, valid for the call. It and its headroom may be written over. */
  void (*message)(void *context, void *viewer_context, uint8_t *bytes, size_t size);
  /* The page has stopped reading, and too much waits for it: close its connection with
   * RK_CLOSE_TRY_AGAIN. This is called once, and the viewer is sent nothing more. */
  void (*overflow)(void *context, void *viewer_context);
} rk_stream_sink;

/* Whether a tick has run since the last send, or the viewer's welcome or an answer waits for the
 * next. */
bool rk_stream_owes(const rk_stream *stream, const rk_viewer *viewer);

/* Call it between ticks at the game's `sendRate`, with viewers or without; an extra call, as before
 * a close, does no harm. It yields at most one message for each viewer. A viewer with nothing to
 * hear gets a heartbeat each second. */
void rk_stream_send(rk_stream *stream, const rk_stream_sink *sink);
