/* One connection's own part of the stream: what the page has acknowledged, how early its
 * messages arrive, and what waits for it alone. */
#pragma once

#include "room/stream/stream_limits.h"
#include "room/stream/tracked.h"
#include "room/stream/viewer_def.h"

typedef enum rk_viewer_state {
  RK_VIEWER_NEW,     /* It is owed a welcome. */
  RK_VIEWER_LIVE,    /* It gets deltas. */
  RK_VIEWER_STALLED, /* It gets nothing until the page has read all, and then a snapshot. */
  RK_VIEWER_LOST,    /* Too much waited for it. */
} rk_viewer_state;

struct rk_viewer {
  rk_viewer_def def;
  rk_viewer_state state;
  rk_shadow character; /* Exact, where the room's one is quantised. */
  uint64_t tick;       /* Of its last frame. */
  size_t first_event;  /* Earlier events happened before it was added. */
  rk_steps waiting;
  rk_tracked_list in_range; /* Local entities, in id order. Valid only while it is live. */

  uint64_t sent, acknowledged; /* Frames. */
  uint64_t lag_frames;         /* The fewest that an ack has been behind: the round trip. */
  size_t unread_bytes;
  bool catching_up; /* With a snapshot, which may take a slow link a while. */
  unsigned quiet_sends;

  bool holding;          /* The last input was not neutral. */
  uint64_t watched_tick; /* Until then even empty frames go, to check predictions against. */
  uint64_t pressed, pressed_told;

  /* The message with the least margin since the last report. */
  bool measured, probed, late;
  uint64_t stamp, arrival_tick;
  unsigned sends_since_report;
};

/* `tick` is the last that ran. */
void rk_viewer_hear(rk_viewer *viewer, const rk_message *message, uint64_t tick,
                    const rk_room_settings *room);

/* Keeps a command's reply or refusal for the next frame. */
void rk_viewer_answer(rk_viewer *viewer, rk_step_code step, uint64_t number, rk_value value);

/* For a send with no news. Returns whether there is also nothing of the viewer's own to say, in
 * which case the send is counted, and is over for this viewer. */
static inline bool rk_viewer_stays_quiet(rk_viewer *viewer, const rk_room_settings *room) {
  if (viewer->state != RK_VIEWER_LIVE || viewer->waiting.count || viewer->probed || viewer->late ||
      viewer->pressed != viewer->pressed_told || viewer->tick < viewer->watched_tick ||
      viewer->quiet_sends + 1 >= room->send_rate)
    return false;
  viewer->quiet_sends++;
  viewer->sends_since_report++;
  return true;
}

/* Adds the viewer's own steps to the frame, and returns whether it is to be sent. Call it once a
 * send. */
bool rk_viewer_finish_frame(rk_viewer *viewer, rk_steps *frame, bool snapshot, uint64_t tick,
                            const rk_room_settings *room);

void rk_viewer_destroy(rk_viewer *viewer);

static inline bool rk_viewer_in_scope(const rk_viewer *viewer, rk_id entity, rk_value players) {
  return entity == viewer->def.character || rk_list_has(players, viewer->def.player_id);
}
