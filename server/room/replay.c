#include "room/replay.h"

#include "mechanics/engine.h"
#include "room/whole.h"

bool rk_replay_open(rk_replay *replay, const rk_opening *opening, rk_world_def def,
                    rk_error *error) {
  def.seed = opening->seed;
  def.deployed = opening->deployed;
  *replay = (rk_replay){.world = rk_world_create(&def)};
  if (!rk_engine_open(replay->world, opening->save, opening->seconds_away, error)) return false;
  replay->opened_tick = replay->committed_tick = rk_world_tick(replay->world);
  return true;
}

void rk_replay_close(rk_replay *replay) {
  if (replay->world) rk_world_destroy(replay->world);
  rk_release(replay->problem);
  *replay = (rk_replay){0};
}

static void begin_tick(rk_replay *replay) {
  if (!replay->ticking) rk_world_begin_tick(replay->world);
  replay->ticking = true;
}

static void ignore_change(void *context, rk_id id, rk_entity *entity) {
  (void)context, (void)id, (void)entity;
}

static rk_replay_step finish_tick(rk_replay *replay, uint64_t hash) {
  begin_tick(replay);
  rk_world_finish_tick(replay->world);
  replay->ticking = false;
  rk_world_take_changes(replay->world, ignore_change, NULL);
  return rk_recording_hash(replay->world) == hash ? RK_REPLAY_TICKED : RK_REPLAY_DIFFERS;
}

static rk_replay_outcome act(rk_replay *replay, rk_value entry, bool in_tick) {
  rk_replay_outcome outcome = {.step = RK_REPLAY_ACTED};
  if (!rk_recording_read_action(entry, &outcome.action))
    return (rk_replay_outcome){.step = RK_REPLAY_DAMAGED};
  if (in_tick) begin_tick(replay);
  rk_error error;
  outcome.failed = !rk_action_apply(replay->world, &outcome.action, &outcome.value, &error);
  if (outcome.failed) outcome.value = rk_text(error.message);
  return outcome;
}

rk_replay_outcome rk_replay_next(rk_replay *replay, rk_value entry) {
  const rk_replay_outcome damaged = {.step = RK_REPLAY_DAMAGED};
  uint64_t number;
  if (rk_whole_read(entry, &number))
    return (rk_replay_outcome){.step = finish_tick(replay, number)};
  if (!rk_whole_read(rk_list_at(entry, 0), &number)) return damaged;
  if (number == RK_ENTRY_ACTION) return act(replay, entry, true);
  if (replay->ticking) return damaged;
  rk_value first = rk_list_at(entry, 1);
  switch (number) {
    case RK_ENTRY_BETWEEN: return act(replay, entry, false);
    case RK_ENTRY_RULES:
      return (rk_replay_outcome){.step = RK_REPLAY_RULES, .value = rk_retain(first)};
    case RK_ENTRY_COMMIT:
      if (!rk_whole_read(first, &replay->committed_tick)) return damaged;
      return (rk_replay_outcome){.step = RK_REPLAY_COMMITTED};
    case RK_ENTRY_END:
      replay->ended = true;
      rk_replace(&replay->problem, rk_retain(first));
      return (rk_replay_outcome){.step = RK_REPLAY_ENDED};
    default: return damaged;
  }
}
