/* One connection's own part of the stream: what she has acknowledged, how early her messages
 * arrive, and what waits for her alone. */
#pragma once

#include "room/stream/shadow.h"

typedef enum rk_viewer_state {
  RK_VIEWER_NEW,     /* She is owed a welcome. */
  RK_VIEWER_LIVE,    /* She gets deltas. */
  RK_VIEWER_STALLED, /* She gets nothing until she has read all that was sent, then a snapshot. */
  RK_VIEWER_LOST,    /* Too much waited for her. */
} rk_viewer_state;

struct rk_viewer {
  rk_viewer_def def;
  rk_viewer_state state;
  rk_shadow character; /* Exact, where the room's one is quantised. */
  uint64_t tick;       /* Of her last frame. */
  size_t first_event;  /* Those before it came before her. */
  rk_steps waiting;

  uint64_t sent, acknowledged; /* Frames. */
  uint64_t lag_frames;         /* The fewest that an ack has been behind: her round trip. */
  size_t unread_bytes;
  bool catching_up; /* With a snapshot, which may take a slow link a while. */
  unsigned quiet_sends;

  bool holding;          /* Her last input was not neutral. */
  uint64_t watched_tick; /* Until then she gets even empty frames, to check her guesses against. */
  uint64_t pressed, pressed_told;

  /* The message with the least margin since the last report. */
  bool measured, probed, late;
  uint64_t stamp, arrival_tick;
  unsigned sends_since_report;
};

/* `tick` is the last that ran. */
void rk_viewer_hear(rk_viewer *viewer, const rk_message *message, uint64_t tick,
                    const rk_room_settings *room);

/* Adds her own steps to the frame, and answers whether it is to be sent. Call it once a send. */
bool rk_viewer_finish_frame(rk_viewer *viewer, rk_steps *frame, bool snapshot, uint64_t tick,
                            const rk_room_settings *room);

void rk_viewer_destroy(rk_viewer *viewer);

static inline bool rk_viewer_in_scope(const rk_viewer *viewer, rk_id entity, rk_value players) {
  return entity == viewer->def.character || rk_list_has(players, viewer->def.player_id);
}
