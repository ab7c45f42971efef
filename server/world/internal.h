/* What the files of world/ share. Nothing outside the folder includes it. */
#pragma once

#include "base/id_map.h"
#include "world/budget.h"
#include "world/world.h"

struct rk_game {
  rk_value document, mods;
  rk_room_settings room;
  rk_vocabulary vocabulary;
  const rk_mechanic *const *mechanics;
  size_t mechanic_count;
  void **configs;
  uint8_t mechanic_places[RK_TRAIT_PLACES]; /* As an entity's `places`. */
  RK_ARRAY(const rk_trait *) traits;
  rk_id_map trait_indices; /* By a trait's address. */
  rk_value trait_names;    /* A trait's name to its index. */
  RK_ARRAY(const rk_verb *) verbs;
  RK_ARRAY(const rk_topic *) topics;
  RK_ARRAY(const rk_rule_point *) rule_points;
  RK_ARRAY(void *) blocks;
  rk_value kept;
};

static inline size_t rk_mechanic_index(const rk_game *game, const rk_mechanic *mechanic) {
  for (size_t at = rk_first_place(mechanic);; at = (at + 1) % RK_TRAIT_PLACES) {
    RK_ASSERT(game->mechanic_places[at]);
    if (game->mechanics[game->mechanic_places[at] - 1] == mechanic)
      return game->mechanic_places[at] - 1U;
  }
}

size_t rk_trait_index(const rk_game *game, const rk_trait *trait);

/* One place in a tick's order: an engine's system, or a game's. */
typedef struct rk_step {
  const char *name;
  void (*run)(rk_world *world);
  rk_system_def def; /* Where `run` is NULL. */
  uint64_t every_ticks;
  bool predicted;
} rk_step;

typedef RK_ARRAY(rk_callback) rk_callbacks;

struct rk_rules {
  const rk_game *game;
  rk_value claimed_topics; /* A list. */
  rk_value *keys;          /* For each rule point, a key to its index in `lists`. */
  RK_ARRAY(rk_callbacks) lists;
  RK_ARRAY(rk_step) steps; /* The engine's in order, then the game's; once sealed, as they run. */
  size_t engine_steps, game_slot;
  uint32_t callback_count;
  uint64_t stamp;
  rk_value kept;
};

typedef enum rk_undo_kind {
  RK_UNDO_WRITE,
  RK_UNDO_SPLICE,
  RK_UNDO_KEY,
  RK_UNDO_ATTACH,
  RK_UNDO_CLAIM,
  RK_UNDO_DETACH,
  RK_UNDO_CREATE,
  RK_UNDO_DESTROY,
} rk_undo_kind;

typedef struct rk_undo {
  rk_undo_kind kind;
  uint32_t field, at, inserted; /* For what went, `at` is its place among the dead. */
  union {
    rk_component *component;
    rk_entity *entity;
  };
  union {
    uint64_t written;
    rk_entity *namesake; /* A gone entity that had the created one's id. */
  };
  rk_value old; /* The field's value, the items that a splice removed, or a key and its value. */
} rk_undo;

typedef struct rk_queued_event {
  rk_event event;
  int depth;
} rk_queued_event;

/* In id order. Entities mostly come at the back and go at the front, so the list's block may have a
 * gap before its first item. */
typedef struct rk_entities {
  rk_entity **items;
  size_t count, capacity, gap; /* The capacity includes the gap. */
} rk_entities;

static inline rk_entity **rk_entities_block(const rk_entities *list) {
  return list->items ? list->items - list->gap : NULL;
}

/* What one rule has spent, and how it has behaved. */
typedef struct rk_rule_account {
  uint64_t period, spent; /* `spent` and `reported` are of that period of the budget. */
  bool reported;
  unsigned strikes;
  uint64_t resume_tick;
  rk_value title; /* `{rule, at}`, once it has been suspended. */
} rk_rule_account;

/* A period is a tick, or the time between two. A rollback leaves all of this as it is. */
typedef struct rk_budget {
  rk_meter meter;
  uint64_t period;
  uint64_t step_began, call_began; /* The meter's work, when the system and the outer call began. */
  uint64_t most_spent;             /* By any one rule in this period. */
  uint64_t opening_entities;       /* The most that have been alive, until the first tick. */
  unsigned rules_running;
  bool opening, blamed, gave_way;
  RK_ARRAY(rk_rule_account) accounts; /* By a callback's number. */
  rk_budget_stats stats;
} rk_budget;

struct rk_world {
  rk_world_def def;
  uint64_t tick, next_id, random, revision, generation;
  double seconds_away;
  uint64_t dated_tick; /* The tick whose date is `def.now`. */
  rk_entity self;
  rk_id_map by_id;     /* The living, and those that went in this tick. */
  rk_entities *listed; /* The living in id order: for each trait, and last of all, everyone. */
  RK_ARRAY(rk_entity *) dead_entities; /* In both, NULL for one that a rollback brought back. */
  RK_ARRAY(rk_component *) dead_components;
  RK_ARRAY(rk_id) touched;
  void **caches;

  RK_ARRAY(rk_undo) journal;
  uint64_t bytes; /* See weight.h. */
  rk_budget budget;
  unsigned depth, restrictions;
  bool authoring;

  RK_ARRAY(rk_queued_event) events;
  int event_depth; /* Of what is emitted now. */

  const char *verb_name, *rule_role, *rule_name; /* What is running, for messages. */
  rk_value refusal; /* The words of `world:refuse`, while its command ends. */
  rk_id_map forgiven, warned;
};

static inline void rk_budget_charge(rk_budget *budget, uint64_t work) {
  if (budget->rules_running) budget->meter.work += work;
}

/* budget.c. A rule is admitted, run, billed and then, if it gave way, reported. */
void rk_budget_renew(rk_budget *budget);
void rk_budget_end_tick(rk_budget *budget);
void rk_budget_note_entity(rk_world *world);
void rk_budget_forget_rules(rk_budget *budget);
bool rk_budget_admit(rk_world *world, const rk_callback *rule, rk_error *error);
void rk_budget_bill(rk_budget *budget, const rk_callback *rule, uint64_t work);
void rk_budget_report(rk_world *world, const rk_callback *rule, bool called, uint64_t work,
                      const char *title, const char *cause);

static inline void rk_journal_add(rk_world *world, rk_undo undo) {
  if (!world->depth) {
    rk_release(undo.old);
    return;
  }
  RK_PUSH(world->journal, undo);
  size_t items = undo.old.type == RK_LIST || undo.old.type == RK_MAP ? undo.old.size : 0;
  rk_budget_charge(&world->budget, RK_WRITE_WORK + (items + undo.inserted) * RK_ITEM_WORK);
}

static inline void rk_touch(rk_world *world, rk_entity *entity) {
  if (entity->touched || world->def.predicting) return;
  entity->touched = true;
  RK_PUSH(world->touched, entity->id);
}

static inline void rk_note_change(rk_world *world, rk_component *component, uint64_t fields) {
  const rk_trait *trait = component->trait;
  component->changed |= fields;
  if (trait->stream != RK_STREAM_NONE) {
    component->entity->changed |=
        component->place < RK_TRAITS_PLACED_MAX ? (uint64_t)1 << component->place : RK_ALL_CHANGED;
    rk_touch(world, component->entity);
  }
  if (trait->watch) trait->watch(world, component->entity);
}

/* journal.c: the changes themselves, which entity.c makes and a rollback reverses. */
void rk_link_component(rk_world *world, rk_component *component);
void rk_unlink_component(rk_world *world, rk_component *component);
void rk_link_entity(rk_world *world, rk_entity *entity);
void rk_unlink_entity(rk_world *world, rk_entity *entity);
void rk_put_or_remove(rk_value *map, rk_value key, rk_value taken_value);
size_t rk_place_in(const rk_entities *list, rk_id id);

/* Frees what went, once nothing can point at it. */
void rk_sweep(rk_world *world);
void rk_free_traits(rk_entity *entity);

/* state.c: gives a trait that was just attached whatever was kept aside for it. */
void rk_revive_aside(rk_world *world, rk_component *component);
extern const rk_trait rk_aside_trait, rk_shelf_trait, rk_removed_trait;
void rk_note_removed(rk_world *world, const rk_component *component);

/* For a trait that a scene has given back, so that a restore does not take it off again. */
void rk_forget_removed(rk_world *world, const rk_component *component);

/* plain.c */
extern const rk_trait rk_changed_data_trait;
/* Whether the name is plain data on this entity, on another, or in the game's entries. */
bool rk_is_plain_data(rk_world *world, const rk_entity *entity, rk_value name);
/* Gives the entity the plain data of its entry, under what play has changed. */
void rk_plain_author(rk_world *world, rk_entity *entity, rk_value values);
bool rk_plain_set(rk_world *world, rk_entity *entity, rk_value name, rk_value value,
                  rk_error *error);
void rk_plain_remove(rk_world *world, rk_entity *entity, rk_value name);
bool rk_plain_restore(rk_world *world, rk_entity *entity, rk_value value, rk_error *error);

extern const rk_trait rk_renames_trait;

void rk_drop_events(rk_world *world, size_t kept);
