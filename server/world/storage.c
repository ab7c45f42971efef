#include "world/storage.h"

#include <string.h>

size_t rk_place_in(const rk_entities *list, rk_id id) {
  size_t low = 0, high = list->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (list->items[middle]->id < id)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void shift(rk_world *world, rk_entity **to, rk_entity **from, size_t count) {
  enum { POINTERS_MOVED_PER_WORK = 32 };
  memmove(to, from, count * sizeof(rk_entity *));
  rk_budget_charge(&world->budget, count / POINTERS_MOVED_PER_WORK);
}

static void make_space(rk_entities *list) {
  if (list->gap + list->count < list->capacity) return;
  rk_entity **block = rk_entities_block(list);
  if (list->gap > list->count) {
    memmove(block, list->items, list->count * sizeof(rk_entity *));
    list->gap = 0;
  } else {
    block = rk_grow(block, &list->capacity, list->capacity + 1, sizeof(rk_entity *));
  }
  list->items = block + list->gap;
}

/* In both of these, the shorter side moves. */
static void enlist(rk_world *world, size_t index, rk_entity *entity) {
  if (entity->id == 0) return;
  rk_entities *list = &world->listed[index];
  size_t at = rk_place_in(list, entity->id);
  if (list->gap && at < list->count - at) {
    list->gap--;
    list->items--;
    shift(world, list->items, list->items + 1, at);
  } else {
    make_space(list);
    shift(world, list->items + at + 1, list->items + at, list->count - at);
  }
  list->items[at] = entity;
  list->count++;
}

static void delist(rk_world *world, size_t index, const rk_entity *entity) {
  if (entity->id == 0) return;
  rk_entities *list = &world->listed[index];
  size_t at = rk_place_in(list, entity->id);
  RK_ASSERT(at < list->count && list->items[at] == entity);
  list->count--;
  if (at < list->count - at) {
    shift(world, list->items + 1, list->items, at);
    list->gap++;
    list->items++;
  } else {
    shift(world, list->items + at, list->items + at + 1, list->count - at);
  }
}

static void place_traits(rk_entity *entity) {
  memset(entity->places, 0, sizeof entity->places);
  entity->changed = RK_ALL_CHANGED;
  for (size_t i = 0; i < entity->traits.count; i++) {
    entity->traits.items[i].component->place =
        (uint8_t)(i < RK_TRAITS_PLACED_MAX ? i : RK_TRAITS_PLACED_MAX);
    if (i >= RK_TRAITS_PLACED_MAX) continue;
    size_t at = rk_first_place(entity->traits.items[i].trait);
    while (entity->places[at]) at = (at + 1) % RK_TRAIT_PLACES;
    entity->places[at] = (uint8_t)(i + 1);
  }
}

void rk_link_component(rk_world *world, rk_component *component) {
  rk_entity *entity = component->entity;
  rk_attachment attachment = {component->trait, component};
  RK_PUSH(entity->traits, attachment);
  rk_attachment *traits = entity->traits.items;
  size_t at = entity->traits.count - 1;
  for (; at > 0 && traits[at - 1].component->trait_index > component->trait_index; at--)
    traits[at] = traits[at - 1];
  traits[at] = attachment;
  place_traits(entity);
  if (entity->alive) enlist(world, component->trait_index, entity);
  rk_note_change(world, component, UINT64_MAX);
}

void rk_unlink_component(rk_world *world, rk_component *component) {
  rk_entity *entity = component->entity;
  rk_attachment *traits = entity->traits.items;
  size_t at = 0;
  while (traits[at].component != component) at++;
  memmove(traits + at, traits + at + 1, (--entity->traits.count - at) * sizeof *traits);
  place_traits(entity);
  if (entity->alive) delist(world, component->trait_index, entity);
  RK_PUSH(world->dead_components, component);
  rk_note_change(world, component, UINT64_MAX);
}

void rk_link_entity(rk_world *world, rk_entity *entity) {
  entity->alive = true;
  rk_id_map_put(&world->by_id, entity->id, entity);
  enlist(world, world->def.game->traits.count, entity);
  for (size_t i = 0; i < entity->traits.count; i++) {
    rk_component *component = entity->traits.items[i].component;
    enlist(world, component->trait_index, entity);
    rk_note_change(world, component, UINT64_MAX);
  }
  rk_touch(world, entity);
}

void rk_unlink_entity(rk_world *world, rk_entity *entity) {
  entity->alive = false;
  delist(world, world->def.game->traits.count, entity);
  for (size_t i = 0; i < entity->traits.count; i++) {
    rk_component *component = entity->traits.items[i].component;
    delist(world, component->trait_index, entity);
    rk_note_change(world, component, UINT64_MAX);
  }
  RK_PUSH(world->dead_entities, entity);
  rk_touch(world, entity);
}

void rk_put_or_remove(rk_value *map, rk_value key, rk_value taken_value) {
  if (rk_is_nil(taken_value))
    rk_map_remove(map, key);
  else
    rk_map_put(map, rk_retain(key), taken_value);
}

static void free_component(rk_component *component) {
  for (size_t i = 0; i < component->trait->field_count; i++) rk_release(component->fields[i]);
  free(component);
}

void rk_free_traits(rk_entity *entity) {
  for (size_t i = 0; i < entity->traits.count; i++)
    free_component(entity->traits.items[i].component);
  free(entity->traits.items);
  rk_release(entity->kind);
  rk_release(entity->tags);
}

void rk_sweep(rk_world *world) {
  RK_ASSERT(world->depth == 0);
  for (size_t i = 0; i < world->dead_components.count; i++)
    if (world->dead_components.items[i]) free_component(world->dead_components.items[i]);
  for (size_t i = 0; i < world->dead_entities.count; i++) {
    rk_entity *entity = world->dead_entities.items[i];
    if (!entity) continue;
    if (rk_id_map_get(&world->by_id, entity->id) == entity)
      rk_id_map_put(&world->by_id, entity->id, NULL);
    rk_free_traits(entity);
    free(entity);
  }
  world->dead_components.count = world->dead_entities.count = 0;
}
