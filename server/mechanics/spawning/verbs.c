/* Spawning as scripts and game.json see it: its verbs and events, and the table of the mechanic. */
#include "mechanics/scenes/scenes.h"
#include "mechanics/spawning/absences.h"
#include "mechanics/spawning/authored.h"
#include "mechanics/spawning/entries.h"
#include "mechanics/spawning/hooks.h"
#include "mechanics/spawning/names.h"
#include "mechanics/spawning/places.h"
#include "mechanics/spawning/respawn.h"
#include "mechanics/spawning/spawn.h"
#include "mechanics/spawning/spawning.h"
#include "schema/limits.h"
#include "world/agenda.h"
#include "world/core.h"
#include "world/state.h"

static bool check_entry(rk_world *world, rk_value entry, rk_error *error) {
  return rk_shape_accepts(&rk_entry_shape, entry, rk_game_vocabulary(rk_world_game(world)), "entry",
                          error);
}

static bool spawn(rk_call *call) {
  rk_entity *spawned = NULL;
  if (!rk_entry_is_whole(rk_world_game(call->world), call->args[0])) return true;
  if (!check_entry(call->world, call->args[0], call->error) ||
      !rk_spawn(call->world, &(rk_spawn_def){.entry = call->args[0]}, &spawned, call->error))
    return false;
  if (spawned) call->results[0] = rk_ref(spawned->id);
  return true;
}

static void grant_request(rk_world *world, rk_value entry) {
  rk_error error;
  if (!rk_entry_is_whole(rk_world_game(world), entry)) return;
  if (check_entry(world, entry, &error))
    rk_spawn_or_log(world, &(rk_spawn_def){.entry = entry});
  else
    rk_log(world, RK_LOG_WARNING, "a \"spawn.request\" was ignored: %s", error.message);
}

static bool despawn(rk_call *call) {
  if (!rk_check_destroyable(call->entities[0], call->error)) return false;
  rk_entity_destroy(call->world, call->entities[0], RK_DESPAWNED);
  return true;
}

static bool respawn(rk_call *call) {
  if (!despawn(call)) return false;
  rk_respawn_queue(call->world, call->entities[0], call->args[1]);
  const rk_component *state = rk_get(rk_world_entity(call->world), &rk_spawning_trait);
  return rk_list_count(state->fields[RK_SPAWNING_PENDING]) <= RK_ENTITIES_MAX ||
         rk_fail(call->error, "the room has reached the limit of %d pending respawns.",
                 RK_ENTITIES_MAX);
}

static bool count_spawned(rk_call *call) {
  call->results[0] = rk_number((double)rk_count_with(call->world, &rk_origin_trait));
  return true;
}

static bool spec_of(rk_call *call) {
  const rk_entity *entity = call->args[0].type == RK_ENTITY
                                ? rk_entity_recall(call->world, call->args[0].entity)
                                : rk_entity_resolve(call->world, call->args[0]);
  if (entity) call->results[0] = rk_retain(rk_entry_of(call->world, entity));
  return true;
}

static bool rescale(rk_world *world, rk_entity *self, rk_value ratio, rk_error *error) {
  (void)error;
  rk_agenda_rescale(world, rk_get(self, &rk_spawning_trait), RK_SPAWNING_PENDING, ratio.number);
  return true;
}

static void tidy(rk_world *world) {
  rk_spawning_cache *own = rk_spawning_cache_of(world);
  if (own->names.stale.count) rk_name_index_refresh(world);
  if (own->unplanned.capacity) rk_id_map_free(&own->unplanned);
}

static void free_cache(void *memory) {
  rk_spawning_cache *own = memory;
  rk_name_index_free(&own->names);
  rk_id_map_free(&own->unplanned);
}

#define ENTITY                                                                                     \
  { "entity", RK_SHAPE_ENTITY, .required = true }
#define KIND                                                                                       \
  { "kind", RK_SHAPE_TEXT, .required = true }

static const rk_verb verbs[] = {
    {"spawn", spawn,
     "Spawns an entry. Nil if it has no kind or place, at the cap, or if a hook cancels it.",
     RK_MEMBERS(
         {"entry", RK_SHAPE_EITHER,
          .members = RK_MEMBERS({RK_LIKE(rk_entry_shape)}, {.type = RK_SHAPE_ANY, .open = true})}),
     RK_MEMBERS({"entity", RK_SHAPE_ENTITY})},
    {"despawn", despawn, "Removes an entity for good.", RK_MEMBERS(ENTITY)},
    {"respawn", respawn, "Removes an entity, and spawns its entry again after the wait.",
     RK_MEMBERS(ENTITY, {"at", RK_LIKE(rk_spawn_place_shape),
                         .doc = "For this once, in place of the entry's."})},
    {"countSpawned", count_spawned, "How many spawned entities are alive.", NULL,
     RK_MEMBERS({"count", RK_SHAPE_NUMBER, .required = true}), RK_VERB_READS},
    {"specOf", spec_of, "The entry that an entity came from, or nil.",
     RK_MEMBERS({"entity", RK_SHAPE_EITHER, .required = true,
                 .members = RK_MEMBERS({.type = RK_SHAPE_ENTITY})}),
     RK_MEMBERS({"entry", RK_LIKE(rk_entry_shape)}), RK_VERB_READS},
    {0}};

const rk_mechanic rk_spawning_mechanic = {
    .name = "spawning",
    .settings = rk_spawning_settings,
    .traits = (const rk_trait *const[]){&rk_origin_trait, &rk_entry_trait, &rk_spawning_trait,
                                        &rk_placed_trait, NULL},
    .systems = (const rk_system[]){{"spawning.respawn", 1100, rk_respawn_the_due}, {0}},
    .verbs = verbs,
    .topics =
        (const rk_topic[]){
            {"spawn.request", "Emit it with an entry, to have that spawned.", .local = true,
             .then = grant_request},
            {"spawn.spawned", "An entity has spawned.",
             RK_MEMBERS(ENTITY, KIND, {"tags", RK_LIKE(rk_tags_shape), .required = true})},
            {"spawn.despawned", "A spawned entity is gone. \"id\" is its entry's.",
             RK_MEMBERS(ENTITY, {"id", RK_SHAPE_TEXT}, KIND), .then = rk_respawn_plan},
            {0}},
    .rule_points = rk_spawning_rule_points,
    .listeners = (const rk_listener[]){{&rk_entity_going, rk_spawned_going},
                                       {&rk_world_opens, rk_authored_open},
                                       {&rk_scene_leaving, rk_authored_leave_scene},
                                       {&rk_scene_entered, rk_authored_enter_scene},
                                       {&rk_ticks_rescaled, rescale},
                                       {0}},
    .config_bytes = sizeof(rk_spawning_config),
    .declare = rk_entries_declare,
    .configure = rk_entries_configure,
    .free_config = rk_entries_free,
    .cache_bytes = sizeof(rk_spawning_cache),
    .free_cache = free_cache,
    .tidy = tidy,
    .find = rk_spawning_find};
