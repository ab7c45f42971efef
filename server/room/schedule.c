/* Rooms beat in lanes. A lane is a set of rooms with one tick rate that wake together, so a few
 * rooms cost one wake-up a tick, and many are spread over the tick in up to LANES_MAX parts. A
 * beat's time is worked out from its number, so no error adds up. */
#include "room/internal.h"

enum { LANES_MAX = 8, LANE_ROOMS = 32, CATCH_UP_BEATS_MAX = 4 };

struct rk_lane {
  unsigned rate;
  unsigned eighths; /* Of a tick: where in it the lane wakes. */
  uint64_t beat;    /* The next, counted from time 0. */
  RK_ARRAY(rk_room *) rooms;
};

static uint64_t due_us(const rk_lane *lane) {
  uint64_t eighths = lane->beat % lane->rate * LANES_MAX + lane->eighths;
  return lane->beat / lane->rate * RK_SECOND + eighths * RK_SECOND / (lane->rate * LANES_MAX);
}

/* Passes over every beat that is due, and answers how many there were. */
static uint64_t skip_to(rk_lane *lane, uint64_t now_us) {
  uint64_t before = lane->beat, whole = now_us / RK_SECOND * lane->rate;
  if (whole > lane->beat) lane->beat = whole;
  while (due_us(lane) <= now_us) lane->beat++;
  return lane->beat - before;
}

static rk_lane *choose_lane(rk_keeper *keeper, unsigned rate) {
  static const unsigned halving[LANES_MAX] = {0, 4, 2, 6, 1, 5, 3, 7};
  rk_lane *emptiest = NULL;
  size_t count = 0;
  for (size_t i = 0; i < keeper->lanes.count; i++) {
    rk_lane *lane = keeper->lanes.items[i];
    if (lane->rate != rate) continue;
    if (lane->rooms.count < LANE_ROOMS) return lane;
    if (!emptiest || lane->rooms.count < emptiest->rooms.count) emptiest = lane;
    count++;
  }
  if (count >= LANES_MAX) return emptiest;
  rk_lane *lane = rk_alloc(sizeof *lane);
  *lane = (rk_lane){.rate = rate, .eighths = halving[count]};
  RK_PUSH(keeper->lanes, lane);
  return lane;
}

void rk_schedule_add(rk_room *room) {
  rk_lane *lane = choose_lane(room->keeper, room->settings->tick_rate);
  if (!lane->rooms.count) skip_to(lane, room->keeper->now_us);
  /* A send costs more than a tick, so the rooms of a lane take turns at it. */
  room->send_credit = (unsigned)(rk_keeper_random(room->keeper) % lane->rate);
  room->lane = lane;
  RK_PUSH(lane->rooms, room);
}

void rk_schedule_remove(rk_room *room) {
  rk_lane *lane = room->lane;
  size_t at = 0;
  while (lane->rooms.items[at] != room) at++;
  RK_REMOVE(lane->rooms, at);
}

/* The rooms of a lane checkpoint in the same beat, to share one wait for the disk. Lanes take
 * turns. */
uint64_t rk_schedule_first_checkpoint(const rk_room *room, uint64_t interval_ticks) {
  if (room->keeper->def.by_hand) return interval_ticks;
  uint64_t shift = interval_ticks * room->lane->eighths / LANES_MAX;
  return interval_ticks - (room->lane->beat + shift) % interval_ticks;
}

static void run_lane(rk_keeper *keeper, rk_lane *lane) {
  if (!lane->rooms.count || due_us(lane) > keeper->now_us) return;
  rk_histogram_add(&keeper->stats.tick_lateness, keeper->now_us - due_us(lane));
  uint64_t beats = skip_to(lane, keeper->now_us);
  if (beats > CATCH_UP_BEATS_MAX) {
    keeper->stats.ticks_slipped += (beats - CATCH_UP_BEATS_MAX) * lane->rooms.count;
    beats = CATCH_UP_BEATS_MAX;
  }
  for (size_t i = 0; i < lane->rooms.count; i++)
    for (uint64_t beat = 0; beat < beats; beat++) rk_room_beat(lane->rooms.items[i]);
  /* Sends and checkpoints are the uneven part of the work, so no room's tick waits behind them. */
  for (size_t i = 0; i < lane->rooms.count; i++) rk_room_follow_up(lane->rooms.items[i]);
}

void rk_schedule_run(rk_keeper *keeper) {
  for (size_t i = 0; i < keeper->lanes.count; i++) run_lane(keeper, keeper->lanes.items[i]);
}

uint64_t rk_schedule_wake_us(const rk_keeper *keeper) {
  uint64_t wake_us = RK_NEVER;
  for (size_t i = 0; i < keeper->lanes.count; i++) {
    const rk_lane *lane = keeper->lanes.items[i];
    if (lane->rooms.count && due_us(lane) < wake_us) wake_us = due_us(lane);
  }
  return wake_us;
}

void rk_schedule_free(rk_keeper *keeper) {
  for (size_t i = 0; i < keeper->lanes.count; i++) {
    free(keeper->lanes.items[i]->rooms.items);
    free(keeper->lanes.items[i]);
  }
  free(keeper->lanes.items);
}
