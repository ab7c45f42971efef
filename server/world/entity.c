#include "world/entity.h"

#include "schema/limits.h"
#include "world/aside.h"
#include "world/budget.h"
#include "world/event_queue.h"
#include "world/mechanic.h"
#include "world/storage.h"
#include "world/weight.h"

#include <inttypes.h>

enum { WEIGHED_BYTES_PER_WORK = 32, ITEMS_MOVED_PER_WORK = 16 };

const rk_signal rk_entity_going = {"entity going"};

rk_entity *rk_world_entity(rk_world *world) { return &world->self; }

rk_entity *rk_entity_recall(rk_world *world, rk_id id) {
  return id ? rk_id_map_get(&world->by_id, id) : &world->self;
}

rk_entity *rk_entity_find(rk_world *world, rk_id id) {
  rk_entity *entity = rk_entity_recall(world, id);
  return entity && entity->alive ? entity : NULL;
}

rk_entity *rk_entity_of_handle(rk_world *world, rk_handle handle) {
  rk_entity *entity = rk_entity_recall(world, handle.id);
  if (!entity) return NULL;
  /* A handle that was read while a player was away is her character once she is back. */
  return entity->generation == handle.generation || (entity->personal && !handle.generation)
             ? entity
             : NULL;
}

/* "e12" is 12, and any other text 0. */
static rk_id parse_id(rk_value text) {
  if (text.size < 2 || text.size > 17 || text.text[0] != 'e' || text.text[1] == '0') return 0;
  rk_id id = 0;
  for (size_t i = 1; i < text.size; i++) {
    if (text.text[i] < '0' || text.text[i] > '9') return 0;
    id = id * 10 + (rk_id)(text.text[i] - '0');
  }
  return id;
}

rk_entity *rk_entity_resolve(rk_world *world, rk_value name) {
  if (name.type == RK_ENTITY) return rk_entity_find(world, name.entity);
  if (name.type != RK_TEXT) return NULL;
  rk_id id = parse_id(name);
  rk_entity *entity = id ? rk_entity_find(world, id) : NULL;
  for (const rk_mechanic *const *each = world->def.game->mechanics; !entity && *each; each++)
    if ((*each)->find) entity = (*each)->find(world, name);
  return entity;
}

rk_entity *rk_entity_require(rk_world *world, rk_value name, rk_error *error) {
  rk_entity *entity = rk_entity_resolve(world, name);
  if (entity) return entity;
  const rk_vocabulary *vocabulary = &world->def.game->vocabulary;
  rk_id id = name.type == RK_ENTITY ? name.entity : name.type == RK_TEXT ? parse_id(name) : 0;
  if (id)
    rk_fail(error, "the entity \"e%" PRIu64 "\" is gone, or never was.", id);
  else if (rk_names_have(vocabulary, "entry", name))
    rk_fail(error, "no entity of the entry \"%s\" is alive now.", name.text);
  else
    rk_names_fail(vocabulary, "entry", rk_text_or(name, ""), error);
  return NULL;
}

/* Weighing a value walks it, so the running rule pays for that. A gone entity weighs nothing. */
static void burden(rk_world *world, const rk_entity *entity, uint64_t bytes) {
  if (entity->alive) world->bytes += bytes;
  rk_budget_charge(&world->budget, bytes / WEIGHED_BYTES_PER_WORK);
}

static void lighten(rk_world *world, const rk_entity *entity, uint64_t bytes) {
  if (entity->alive) world->bytes -= bytes;
  rk_budget_charge(&world->budget, bytes / WEIGHED_BYTES_PER_WORK);
}

rk_id rk_next_id(const rk_world *world) { return world->next_id; }

rk_id rk_reserve_id(rk_world *world) {
  world->revision++;
  return world->next_id++;
}

rk_entity *rk_entity_create(rk_world *world, rk_id id, rk_value kind, rk_value tags) {
  if (id == 0) id = world->next_id;
  if (id >= world->next_id) world->next_id = id + 1;
  rk_entity *namesake = rk_entity_recall(world, id), *entity = rk_make_entity(world);
  RK_ASSERT(!namesake || !namesake->alive);
  entity->id = id;
  entity->generation = ++world->generation;
  entity->kind = rk_retain(kind);
  entity->tags = rk_list_count(tags) ? rk_retain(tags) : rk_list();
  rk_link_entity(world, entity);
  burden(world, entity, rk_entity_weight(entity));
  rk_budget_note_entity(world);
  rk_journal_add(world, (rk_undo){RK_UNDO_CREATE, .entity = entity, .namesake = namesake});
  world->revision++;
  return entity;
}

void rk_entity_destroy(rk_world *world, rk_entity *entity, rk_going why) {
  RK_ASSERT(entity->id != 0);
  if (!entity->alive || entity->going) return;
  rk_value event = rk_map();
  rk_map_set(&event, "entity", rk_ref(entity->id));
  rk_emit(world, rk_literal("entity.despawned"), event);
  entity->going = true;
  rk_raise(world, &rk_entity_going, entity, rk_number(why));
  entity->going = false;
  lighten(world, entity, rk_entity_weight(entity));
  rk_unlink_entity(world, entity);
  rk_journal_add(world, (rk_undo){RK_UNDO_DESTROY, .at = (uint32_t)world->dead_entities.count - 1,
                                  .entity = entity});
  world->revision++;
}

static void note_saved_change(rk_world *world, const rk_component *component) {
  const rk_trait *trait = component->trait;
  if (trait->saved && (component->entity->personal ? !trait->of_room : world->def.room->save_world))
    world->revision++;
}

rk_component *rk_attach(rk_world *world, rk_entity *entity, const rk_trait *trait) {
  rk_component *component = rk_get(entity, trait);
  if (component) return component;
  component = rk_make_component(world, entity, trait);
  component->authored = world->authoring;
  rk_link_component(world, component);
  burden(world, entity, rk_component_weight(component));
  rk_journal_add(world, (rk_undo){RK_UNDO_ATTACH, .component = component});
  if (trait->lasting) world->revision++;
  note_saved_change(world, component);
  if (trait->saved) rk_revive_aside(world, component);
  if (world->authoring) rk_forget_removed(world, component);
  return component;
}

void rk_detach(rk_world *world, rk_entity *entity, const rk_trait *trait) {
  rk_component *component = rk_get(entity, trait);
  if (!component) return;
  lighten(world, entity, rk_component_weight(component));
  rk_unlink_component(world, component);
  rk_journal_add(world, (rk_undo){RK_UNDO_DETACH, .at = (uint32_t)world->dead_components.count - 1,
                                  .component = component});
  note_saved_change(world, component);
}

void rk_claim(rk_world *world, rk_component *component) {
  if (!component->authored || component->claimed) return;
  component->claimed = true;
  rk_unsaved_note_entity(&world->unsaved, component->entity->id);
  rk_journal_add(world, (rk_undo){RK_UNDO_CLAIM, .component = component});
  world->revision++;
}

static bool is_weighed(const rk_component *component, size_t field) {
  return (component->written >> field & 1) &&
         !(component->trait->fields[field].flags & RK_FIELD_UNSAVED);
}

/* The caller has accounted for the change's weight if the field was weighed before it. */
static inline void finish_write(rk_world *world, rk_component *component, rk_undo undo) {
  uint64_t bit = (uint64_t)1 << undo.field;
  undo.component = component;
  undo.written = component->written;
  rk_journal_add(world, undo);
  if (!world->authoring && !(component->written & bit)) {
    component->written |= bit;
    burden(world, component->entity, rk_field_weight(component, undo.field));
  }
  if (!(component->trait->fields[undo.field].flags & RK_FIELD_UNSAVED))
    note_saved_change(world, component);
  rk_note_change(world, component, bit);
}

void rk_write(rk_world *world, rk_component *component, size_t field, rk_value taken_value) {
  RK_ASSERT(field < component->trait->field_count);
  rk_value old = component->fields[field];
  bool is_state = !(component->trait->fields[field].flags & RK_FIELD_UNSAVED);
  bool was_played = is_state && (component->written >> field & 1);
  bool needless = world->authoring ? was_played || rk_same(old, taken_value)
                                   : (was_played || !is_state) && rk_same(old, taken_value);
  if (needless) {
    rk_release(taken_value);
    return;
  }
  if (was_played && (old.type >= RK_TEXT || taken_value.type >= RK_TEXT)) {
    lighten(world, component->entity, rk_weight(old));
    burden(world, component->entity, rk_weight(taken_value));
  }
  if (rk_concerns_save(world, component, field))
    rk_unsaved_note_write(&world->unsaved, component->entity->id, component->trait, field);
  rk_count_items(world, component, field, 0, SIZE_MAX, -1);
  component->fields[field] = taken_value;
  rk_count_items(world, component, field, 0, SIZE_MAX, 1);
  finish_write(world, component, (rk_undo){RK_UNDO_WRITE, (uint32_t)field, .old = old});
}

/* Call it before the field changes. Only a field that play has written is in a save to be edited.
 */
static void note_edit(rk_world *world, const rk_component *component, size_t field,
                      const rk_value *terms, size_t count) {
  rk_value edit = rk_list();
  rk_list_splice(&edit, 0, 0, terms, count);
  rk_unsaved_note_edit(&world->unsaved, component->entity->id, component->trait, field,
                       component->written >> field & 1 ? component->fields[field].size : 0, edit);
}

void rk_splice(rk_world *world, rk_component *component, size_t field, size_t at, size_t removed,
               const rk_value *items, size_t count) {
  RK_ASSERT(field < component->trait->field_count);
  if (removed == 0 && count == 0) return;
  rk_value *list = &component->fields[field];
  rk_value old = world->depth ? rk_list_slice(*list, at, removed) : rk_nil();
  if (is_weighed(component, field)) {
    for (size_t i = 0; i < removed; i++)
      lighten(world, component->entity, rk_weight(rk_list_at(*list, at + i)));
    for (size_t i = 0; i < count; i++) burden(world, component->entity, rk_weight(items[i]));
  }
  size_t after = rk_list_count(*list) - at - removed;
  rk_budget_charge(&world->budget,
                   (at < after && count <= removed ? at : after) / ITEMS_MOVED_PER_WORK);
  if (rk_concerns_save(world, component, field)) {
    rk_value terms[] = {rk_number((double)at), rk_number((double)removed), rk_list()};
    rk_list_splice(&terms[2], 0, 0, items, count);
    note_edit(world, component, field, terms, RK_COUNT(terms));
    rk_release(terms[2]);
  }
  rk_count_items(world, component, field, at, removed, -1);
  rk_list_splice(list, at, removed, items, count);
  rk_count_items(world, component, field, at, count, 1);
  finish_write(
      world, component,
      (rk_undo){RK_UNDO_SPLICE, (uint32_t)field, (uint32_t)at, (uint32_t)count, .old = old});
}

void rk_write_key(rk_world *world, rk_component *component, size_t field, rk_value key,
                  rk_value taken_value) {
  RK_ASSERT(field < component->trait->field_count);
  rk_value old = rk_list();
  rk_list_push(&old, rk_retain(key));
  rk_list_push(&old, rk_retain(rk_map_find(component->fields[field], key)));
  if (is_weighed(component, field)) {
    if (rk_map_has(component->fields[field], key))
      lighten(world, component->entity, rk_weight(key) + rk_weight(rk_list_at(old, 1)));
    if (!rk_is_nil(taken_value))
      burden(world, component->entity, rk_weight(key) + rk_weight(taken_value));
  }
  if (rk_concerns_save(world, component, field))
    note_edit(world, component, field, (rk_value[]){key, taken_value}, 2);
  rk_put_or_remove(&component->fields[field], key, taken_value);
  finish_write(world, component, (rk_undo){RK_UNDO_KEY, (uint32_t)field, .old = old});
}

bool rk_set_authoring(rk_world *world, bool authoring) {
  bool earlier = world->authoring;
  world->authoring = authoring;
  return earlier;
}

bool rk_is_authoring(const rk_world *world) { return world->authoring; }

rk_cursor rk_cursor_start(const rk_world *world, const rk_trait *trait) {
  const rk_game *game = world->def.game;
  return (rk_cursor){.trait_index = trait ? rk_trait_index(game, trait) : game->traits.count,
                     .end = world->next_id};
}

rk_entity *rk_cursor_next(rk_world *world, rk_cursor *cursor) {
  if (cursor->trait_index > world->def.game->traits.count) return NULL;
  const rk_entities *list = &world->listed[cursor->trait_index];
  size_t at = cursor->position;
  if (at > list->count || (at > 0 && list->items[at - 1]->id != cursor->last))
    at = rk_place_in(list, cursor->last + 1);
  if (at == list->count || list->items[at]->id >= cursor->end) return NULL;
  rk_budget_charge(&world->budget, 2 * RK_ITEM_WORK);
  cursor->position = at + 1;
  cursor->last = list->items[at]->id;
  return list->items[at];
}

size_t rk_count_with(const rk_world *world, const rk_trait *trait) {
  return world->listed[rk_cursor_start(world, trait).trait_index].count;
}
