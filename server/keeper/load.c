/* Where the loop's time goes, and what follows from it: a room that is slowed, a room that is
 * closed, and a host that is full.
 *
 * The host fills within half a second, because each newcomer let in meanwhile takes time from those
 * who are playing. It recovers only after seconds well below that level, so it does not flap. No
 * room counts for more than ROOM_LOAD_MAX, so one room's trouble never fills a host. */
#include "mechanics/characters/characters.h"
#include "room/internal.h"

#include <math.h>

enum {
  WEIGHING_MS = 100,
  BEHIND_WEIGHINGS = 10, /* Of lost beats, before a host is full whatever its load. */
  SLOWED_WEIGHINGS = 20, /* Of lost beats, before a room counts as slowed. */
  RECOVERY_SECONDS = 3,
  CEILING_SECONDS = 60, /* For which a host remembers having fallen behind below FULL_LOAD. */
  HOPELESS_TICKS = 30,
  HOPELESS_TICK_NS = 500000000,
  REST_SECONDS = 30,
};

/* Fractions of the loop. */
#define FULL_LOAD 0.8
#define RECOVERED 0.8 /* Of the load at which the host became full. */
#define ROOM_LOAD_MAX 0.4
#define BEHIND_LOAD_MIN 0.25 /* Below it, turning players away would not help. */

/* For moving means. Work outside rooms comes in bursts, as when a crowd connects. */
#define BEAT_WEIGHT 0.125
#define ROOM_MEAN_SECONDS 0.3
#define OUTSIDE_MEAN_SECONDS 3.0

uint64_t rk_load_charge(rk_keeper *keeper, rk_room *room) {
  const rk_keeper_hooks *hooks = &keeper->def.hooks;
  uint64_t took_ns = hooks->lap_ns ? hooks->lap_ns(hooks->context) : 0;
  if (!room) {
    keeper->load.outside_ns += took_ns;
    return took_ns;
  }
  room->pace.recent_ns += took_ns;
  room->pace.beat_ns += (double)took_ns * BEAT_WEIGHT;
  return took_ns;
}

bool rk_room_is_greedy(const rk_room *room) {
  return room->pace.beat_ns * room->settings->tick_rate > 1e9;
}

/* It is saved as for a deploy, so its players lose nothing, and resume wherever it next opens. */
static void close_overworked(rk_room *room, bool overspent) {
  room->keeper->stats.rooms_overworked++;
  rk_keeper_log(room->keeper, room, RK_NOTE_SCRIPT,
                "the room is saved and closed, and stays closed on this host for %d s: each of its "
                "last %d ticks %s.",
                REST_SECONDS, HOPELESS_TICKS,
                overspent ? "spent its whole budget of work" : "took over half a second");
  rk_lobby_rest(room, REST_SECONDS);
  rk_room_hand_over(room);
}

void rk_load_judge_beat(rk_room *room, uint64_t took_ns) {
  rk_pace *pace = &room->pace;
  /* rk_load_charge has added this beat to the mean, so what came before it fades. */
  pace->beat_ns -= (pace->beat_ns - (double)took_ns * BEAT_WEIGHT) * BEAT_WEIGHT;
  if (room->state != RK_ROOM_OPEN || room->paused) return;
  bool overspent = rk_world_budget_stats(room->world)->overspent;
  pace->hopeless_ticks = overspent || took_ns >= HOPELESS_TICK_NS ? pace->hopeless_ticks + 1 : 0;
  if (pace->hopeless_ticks == HOPELESS_TICKS) close_overworked(room, overspent);
}

static void follow(double *mean, uint64_t work_ns, double seconds, double mean_seconds) {
  *mean += ((double)work_ns / 1e9 / seconds - *mean) * seconds / (seconds + mean_seconds);
}

static void judge_slowness(rk_room *room) {
  rk_pace *pace = &room->pace;
  if (pace->slipped && pace->slow_weighings < SLOWED_WEIGHINGS) pace->slow_weighings++;
  if (!pace->slipped && pace->slow_weighings) pace->slow_weighings--;
  bool slowed = pace->slow_weighings == SLOWED_WEIGHINGS || (pace->slowed && pace->slow_weighings);
  if (slowed == pace->slowed) return;
  pace->slowed = slowed;
  if (slowed)
    rk_keeper_log(
        room->keeper, room, RK_NOTE_SCRIPT,
        "the room has slowed, and takes no newcomers: a tick costs %.1f ms, at %u ticks a "
        "second. The inspector shows the time of each system.",
        pace->beat_ns / 1e6, room->settings->tick_rate);
  else
    rk_keeper_log(room->keeper, room, RK_NOTE_INFO, "the room keeps time again");
}

static void judge_fullness(rk_keeper *keeper) {
  rk_load *load = &keeper->load;
  if (!load->full) {
    if (load->total < FULL_LOAD && !load->behind) return;
    load->full = true;
    load->ceiling = fmin(load->total, FULL_LOAD);
    load->busy_us = keeper->now_us;
    rk_keeper_log(keeper, NULL, RK_NOTE_WARNING,
                  "the host is full, and turns newcomers away: its loop is %.0f%% busy%s. Add a "
                  "process.",
                  100 * load->total, load->behind ? ", and rooms are losing ticks" : "");
    return;
  }
  if (load->behind || load->total >= RECOVERED * FULL_LOAD) load->busy_us = keeper->now_us;
  uint64_t seconds = load->total < RECOVERED * load->ceiling ? RECOVERY_SECONDS : CEILING_SECONDS;
  if (keeper->now_us - load->busy_us < seconds * RK_SECOND) return;
  load->full = false;
  rk_keeper_log(keeper, NULL, RK_NOTE_INFO, "the host takes newcomers again");
}

void rk_load_weigh(rk_keeper *keeper) {
  rk_load *load = &keeper->load;
  if (keeper->now_us - load->weighed_us < WEIGHING_MS * RK_MS) return;
  double seconds = (double)(keeper->now_us - load->weighed_us) / RK_SECOND;
  load->weighed_us = keeper->now_us;
  follow(&load->outside, load->outside_ns, seconds, OUTSIDE_MEAN_SECONDS);
  load->outside_ns = 0;
  load->total = load->outside;
  size_t slipping = 0;
  for (size_t i = 0; i < keeper->rooms.count; i++) {
    rk_room *room = keeper->rooms.items[i];
    rk_pace *pace = &room->pace;
    follow(&pace->usage, pace->recent_ns, seconds, ROOM_MEAN_SECONDS);
    judge_slowness(room);
    bool greedy = rk_room_is_greedy(room);
    load->total += greedy && pace->slowed ? ROOM_LOAD_MAX : fmin(pace->usage, ROOM_LOAD_MAX);
    slipping += pace->slipped && !greedy;
    pace->recent_ns = 0;
    pace->slipped = false;
  }
  /* A process with a quota, or with neighbours, falls behind before its own load is high. */
  bool behind = slipping > 1 && load->total >= BEHIND_LOAD_MIN;
  load->behind_weighings = behind ? load->behind_weighings + 1 : 0;
  load->behind = load->behind_weighings >= BEHIND_WEIGHINGS;
  judge_fullness(keeper);
}

bool rk_keeper_is_full(const rk_keeper *keeper) { return keeper->load.full; }

/* A player who was playing a moment ago, here or on a host that has stopped, is no newcomer. The
 * time that a full host keeps in hand is for her. */
static bool is_newcomer(const rk_link *link, const rk_room *room) {
  return !link->resume && !rk_is_seated_on_host(link) &&
         !(room && rk_map_has(rk_characters_awaited(room->world), link->player));
}

const char *rk_load_refusal(const rk_link *link, const rk_room *room) {
  const char *refusal = link->keeper->load.full     ? "the host is full"
                        : room && room->pace.slowed ? "the room is overloaded"
                                                    : NULL;
  if (!refusal || !is_newcomer(link, room)) return NULL;
  link->keeper->stats.newcomers_refused++;
  return refusal;
}

size_t rk_load_seats_listed(const rk_room *room) {
  size_t taken = rk_seats_taken(room), seats = room->settings->max_players;
  return (room->keeper->load.full || room->pace.slowed) && taken < seats ? seats : taken;
}
