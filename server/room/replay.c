#include "room/replay.h"

#include "mechanics/engine.h"
#include "room/whole.h"

/* The engine's traits when recordings were of format 1, whose hashes count their places and fields.
 */
static const struct {
  const char *name;
  size_t field_count;
} format_1_traits[] = {
    {"$data", 1},         {"$aside", 2},     {"$shelf", 1},    {"$removed", 1},   {"$timers", 2},
    {"$scene", 1},        {"transform", 5},  {"velocity", 3},  {"model", 1},      {"obstacle", 2},
    {"navCost", 3},       {"match", 1},      {"scope", 1},     {"owner", 1},      {"stats", 2},
    {"$modifiers", 1},    {"$boosts", 1},    {"player", 3},    {"$awaited", 1},   {"$input", 4},
    {"$dead", 3},         {"interact", 2},   {"abilities", 1}, {"$casting", 4},   {"$cooldowns", 1},
    {"reservations", 1},  {"resources", 1},  {"$stirred", 0},  {"health", 6},     {"wallet", 1},
    {"carrier", 5},       {"cargoStore", 4}, {"$recovery", 4}, {"$returning", 2}, {"$ledger", 2},
    {"cargoStation", 10}, {"$trade", 4},     {"$inside", 1},   {"walker", 1},     {"$walking", 7},
    {"$origin", 3},       {"$entry", 1},     {"$spawning", 2}};

static rk_trait_layout *format_1_layout(const rk_game *game) {
  size_t count = 0, next = RK_COUNT(format_1_traits);
  while (rk_game_trait(game, count)) count++;
  rk_trait_layout *layout = rk_alloc(count * sizeof *layout);
  for (size_t i = 0; i < count; i++) {
    const rk_trait *trait = rk_game_trait(game, i);
    rk_value name = rk_constant_text(trait->name);
    if (rk_map_has(rk_map_get(rk_game_document(game), "traits"), name) ||
        rk_names_have(rk_game_vocabulary(game), "resource", name))
      layout[i] = (rk_trait_layout){true, next++, trait->field_count};
    for (size_t j = 0; j < RK_COUNT(format_1_traits); j++)
      if (strcmp(format_1_traits[j].name, trait->name) == 0 &&
          format_1_traits[j].field_count <= trait->field_count)
        layout[i] = (rk_trait_layout){true, j, format_1_traits[j].field_count};
  }
  return layout;
}

uint64_t rk_replay_hash(const rk_replay *replay) {
  return rk_world_hash_as(replay->world, replay->layout) & UINT32_MAX;
}

bool rk_replay_open(rk_replay *replay, const rk_opening *opening, rk_world_def def,
                    rk_error *error) {
  rk_opening_define(opening, &def);
  def.forgets_players = opening->format == 1;
  *replay = (rk_replay){.world = rk_world_create(&def),
                        .layout = opening->format == 1 ? format_1_layout(def.game) : NULL};
  if (opening->format > RK_RECORDING_FORMAT) return rk_fail(error, "a newer Roomkeep recorded it.");
  if (!rk_engine_open(replay->world, opening->save, opening->seconds_away, error)) return false;
  replay->opened_tick = replay->committed_tick = rk_world_tick(replay->world);
  return true;
}

void rk_replay_close(rk_replay *replay) {
  if (replay->world) rk_world_destroy(replay->world);
  rk_release(replay->problem);
  free(replay->layout);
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
  return rk_replay_hash(replay) == hash ? RK_REPLAY_TICKED : RK_REPLAY_DIFFERS;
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
