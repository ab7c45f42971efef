/* What the files of spawning/ share. */
#pragma once

#include "base/id_map.h"
#include "mechanics/spawning/spawning.h"

/* An entry of game.json or of a mod. */
typedef struct rk_authored {
  rk_value entry;
  rk_value scene; /* Nil for one of the project's own. */
  rk_value key;   /* What saves know it by: its scene, and its id or else its kind and place. */
  rk_value former_keys; /* Those that its `was` gives it, as a list. */
  /* A hash of where the game puts it, which changes with its zone, or with its anchor's place. */
  double place;
} rk_authored;

typedef struct rk_spawning_config {
  RK_ARRAY(rk_authored) entries; /* The project's in order, then each scene's. */
  rk_value by_key;               /* To an index. It has every `was` too. */
  rk_value archetypes;           /* By name, as `{components, tags}` with all that each extends. */
  RK_ARRAY(rk_value) hooks;      /* The documents, in the order in which they run. */
  double max_entities, respawn_seconds;
} rk_spawning_config;

const rk_spawning_config *rk_spawning_of(const rk_world *world);

/* entries.c */
extern const rk_shape rk_entry_shape, rk_spawn_place_shape;
extern const rk_shape rk_spawning_settings[];
void rk_entries_declare(rk_game *game, rk_problems *problems);
void rk_entries_configure(rk_game *game, rk_problems *problems);
void rk_entries_free(void *config);

/* Whether it has a kind and a place. Without them an entry spawns nothing, and that is no error. */
bool rk_entry_is_whole(const rk_game *game, rk_value entry);

/* The entry that a key from a save means today, or NULL. */
const rk_authored *rk_authored_find(const rk_spawning_config *config, rk_value key);

/* The entry whose own key that is, or NULL. */
const rk_authored *rk_authored_own(const rk_spawning_config *config, rk_value key);

/* heirs.c */
/* Gives the keys on the shelf, among the gone and in pending respawns to today's entries. Returns a
 * map from each saved key, those of the living `entities` too, to the key that it has now. */
rk_value rk_heirs_settle(rk_world *world, rk_value entities);

/* places.c */
extern const rk_trait rk_placed_trait;

/* An [x, y, z], or nil where the zone or the anchor is missing. */
rk_value rk_place_work_out(rk_world *world, rk_value at);

/* Whether the place's zone or anchor is missing now, and may come back. */
bool rk_place_is_awaited(rk_world *world, rk_value at);

/* Notes that the entity stands where its entry put it. */
void rk_place_note(rk_world *world, rk_entity *entity, const rk_authored *authored);

/* Moves a restored entity that play never moved, if the game has moved its entry. */
void rk_place_follow(rk_world *world, rk_entity *entity, const rk_authored *authored);

/* hooks.c */
extern const rk_shape rk_hook_shape;
extern const rk_rule_point rk_spawning_rule_points[];
enum { RK_FACTORY_POINT, RK_HOOK_POINT };
void rk_hooks_configure(rk_game *game, rk_spawning_config *config, rk_problems *problems);

/* Lets documents and scripts change the payload. Answers false where one cancels. */
bool rk_hooks_run(rk_world *world, const char *hook, rk_value *payload);

/* spawn.c */

/* Where a spawned entity came from. ENTRY is only that of one spawned in play, and CHANGES has the
 * kind, tags and archetype that hooks gave it in place of its entry's. */
extern const rk_trait rk_origin_trait;
enum { RK_ORIGIN_KEY, RK_ORIGIN_ENTRY, RK_ORIGIN_CHANGES };

/* The `{components, tags}` of an entry or an archetype, over those of another. */
rk_value rk_entry_lay_over(const rk_game *game, rk_value archetype, rk_value entry);

typedef struct rk_spawn_def {
  const rk_authored *authored;
  rk_value entry; /* Where `authored` is NULL. */
  rk_value at;    /* In place of the entry's. */
} rk_spawn_def;

/* `spawned` is NULL where it came to nothing. It fails for components that cannot be applied. */
bool rk_spawn(rk_world *world, const rk_spawn_def *def, rk_entity **spawned, rk_error *error);

/* The same, where there is no script to throw to: a failure is logged. */
void rk_spawn_or_log(rk_world *world, const rk_spawn_def *def);

/* Makes the entity and authors it from its entry, with no hook, factory or event. The place is
 * set only where it is a plain point. NULL on failure, and then the caller must roll back. With an
 * `id` it is a saved entity, which is made without whatever no longer goes together. */
rk_entity *rk_spawn_build(rk_world *world, const rk_spawn_def *def, rk_id id, rk_value changes,
                          rk_error *error);

void rk_spawn_announce(rk_world *world, const rk_entity *entity);
bool rk_spawn_has_room(rk_world *world);

/* NULL for one that was spawned in play. */
const rk_authored *rk_authored_of(rk_world *world, const rk_entity *entity);
rk_value rk_entry_of(rk_world *world, const rk_entity *entity);

/* names.c. The mechanic's cache is its rk_id_map. */
extern const rk_trait rk_entry_trait; /* On one whose entry has an id. */
rk_entity *rk_spawning_find(rk_world *world, rk_value name);
void rk_spawning_free_cache(void *cache);

/* respawn.c */

/* On the world. GONE has the keys of the entries whose entities play has removed, and PENDING is
 * the agenda of respawns. */
extern const rk_trait rk_spawning_trait;
enum { RK_SPAWNING_GONE, RK_SPAWNING_PENDING };

void rk_set_gone(rk_world *world, rk_value key, bool gone);

/* Queues a respawn at the usual delay. The hook has its say once `spawn.despawned` is delivered. */
void rk_respawn_queue(rk_world *world, const rk_entity *entity, rk_value at);
void rk_respawn_plan(rk_world *world, rk_value despawned_event);
void rk_respawn_the_due(rk_world *world);
bool rk_spawned_going(rk_world *world, rk_entity *entity, rk_value why, rk_error *error);

/* authored.c */

/* An entry from a save, less what today's game would refuse in it; nil if it is not whole. */
rk_value rk_entry_salvage(rk_world *world, rk_value entry);

/* The key of a saved entity's entry, or nil. */
rk_value rk_saved_key(rk_value saved);

/* Listeners. */
bool rk_authored_open(rk_world *world, rk_entity *self, rk_value save, rk_error *error);
bool rk_authored_leave_scene(rk_world *world, rk_entity *self, rk_value value, rk_error *error);
bool rk_authored_enter_scene(rk_world *world, rk_entity *self, rk_value value, rk_error *error);
