#include "world/journal.h"

#include "world/event_queue.h"
#include "world/storage.h"

static void undo_field(rk_world *world, const rk_undo *undo) {
  const rk_component *component = undo->component;
  rk_value *field = &undo->component->fields[undo->field];
  if (undo->kind != RK_UNDO_WRITE && rk_concerns_save(world, component, undo->field))
    rk_unsaved_undo_edit(&world->unsaved, component->entity->id, component->trait, undo->field);
  if (undo->kind == RK_UNDO_WRITE) {
    rk_count_items(world, component, undo->field, 0, SIZE_MAX, -1);
    rk_replace(field, undo->old);
    rk_count_items(world, component, undo->field, 0, SIZE_MAX, 1);
  } else if (undo->kind == RK_UNDO_KEY) {
    rk_put_or_remove(field, rk_list_at(undo->old, 0), rk_retain(rk_list_at(undo->old, 1)));
    rk_release(undo->old);
  } else {
    rk_count_items(world, component, undo->field, undo->at, undo->inserted, -1);
    rk_list_splice(field, undo->at, undo->inserted, undo->old.size ? undo->old.items->first : NULL,
                   undo->old.size);
    rk_count_items(world, component, undo->field, undo->at, undo->old.size, 1);
    rk_release(undo->old);
  }
  undo->component->written = undo->written;
  rk_note_change(world, undo->component, (uint64_t)1 << undo->field);
}

static void undo_one(rk_world *world, const rk_undo *undo) {
  switch (undo->kind) {
    case RK_UNDO_WRITE:
    case RK_UNDO_KEY:
    case RK_UNDO_SPLICE: undo_field(world, undo); break;
    case RK_UNDO_ATTACH: rk_unlink_component(world, undo->component); break;
    case RK_UNDO_CLAIM: undo->component->claimed = false; break;
    case RK_UNDO_DETACH:
      world->dead_components.items[undo->at] = NULL;
      rk_link_component(world, undo->component);
      break;
    case RK_UNDO_CREATE:
      rk_unlink_entity(world, undo->entity);
      rk_id_map_put(&world->by_id, undo->entity->id, undo->namesake);
      break;
    case RK_UNDO_DESTROY:
      world->dead_entities.items[undo->at] = NULL;
      rk_link_entity(world, undo->entity);
      break;
  }
}

rk_mark rk_begin(rk_world *world) {
  world->depth++;
  return (rk_mark){world->journal.count, world->events.count, world->next_id,
                   world->random,        world->revision,     world->bytes};
}

void rk_commit(rk_world *world, rk_mark mark) {
  RK_ASSERT(world->depth > 0 && mark.journal <= world->journal.count);
  if (--world->depth > 0) return;
  for (size_t i = 0; i < world->journal.count; i++) rk_release(world->journal.items[i].old);
  world->journal.count = 0;
}

void rk_rollback(rk_world *world, rk_mark mark) {
  RK_ASSERT(world->depth > 0 && mark.journal <= world->journal.count);
  while (world->journal.count > mark.journal)
    undo_one(world, &world->journal.items[--world->journal.count]);
  rk_drop_events(world, mark.events);
  world->next_id = mark.next_id;
  world->random = mark.random;
  world->revision = mark.revision;
  world->bytes = mark.bytes;
  world->depth--;
}
