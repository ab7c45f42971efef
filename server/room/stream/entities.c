#include "room/stream/entities.h"

#include "mechanics/characters/characters.h"
#include "mechanics/reach/reach.h"

typedef struct audience {
  bool exists;
  rk_value scope;
  rk_id owner; /* A character, or 0. */
} audience;

struct rk_tracked {
  rk_id id;
  uint64_t generation;
  rk_shadow shadow;
  audience now;

  /* While it is among a send's changes. */
  bool listed;
  bool fresh; /* Its spans start from nothing. */
  audience before;
  const rk_entity *entity;
  uint64_t changed;
  rk_span for_everyone, for_owner;
};

typedef enum sight { UNSEEN, SEEN, OWNED, SELF } sight;

static sight sight_of(const rk_viewer *viewer, rk_id id, const audience *of) {
  if (!of->exists) return UNSEEN;
  if (id == viewer->def.character) return SELF;
  if (!rk_is_nil(of->scope) && !rk_viewer_in_scope(viewer, id, of->scope)) return UNSEEN;
  return of->owner == viewer->def.character ? OWNED : SEEN;
}

rk_value rk_entity_scope(const rk_entity *entity) {
  const rk_component *scope = rk_get(entity, &rk_scope_trait);
  if (!scope) return rk_nil();
  return rk_is_nil(scope->fields[0]) ? rk_list() : scope->fields[0];
}

static rk_id owner_of(rk_world *world, rk_entity *entity) {
  const rk_entity *owner = rk_owner_with(world, entity, &rk_player_trait);
  return owner ? owner->id : 0;
}

typedef struct gathering {
  rk_entity_feed *feed;
  rk_world *world;
  const rk_catalog *catalog;
  bool owners_moved;
} gathering;

static void list_change(gathering *at, rk_tracked *tracked, rk_entity *entity) {
  RK_PUSH(at->feed->changes, tracked);
  tracked->listed = true;
  tracked->fresh = false;
  tracked->for_everyone = tracked->for_owner = (rk_span){0};
  tracked->entity = entity;
  tracked->changed = entity ? entity->changed : 0;
  tracked->before = tracked->now;
  tracked->now = (audience){0};
  if (entity)
    tracked->now =
        (audience){true, rk_retain(rk_entity_scope(entity)), owner_of(at->world, entity)};
  at->owners_moved = at->owners_moved || tracked->before.owner != tracked->now.owner;
}

static void gather_one(void *context, rk_id id, rk_entity *entity) {
  gathering *at = context;
  rk_entity_feed *feed = at->feed;
  rk_tracked *tracked = rk_id_map_get(&feed->tracked, id);
  if (!tracked && !entity) return;
  if (!tracked) {
    tracked = rk_alloc(sizeof *tracked);
    tracked->id = id;
    rk_id_map_put(&feed->tracked, id, tracked);
  }
  if (tracked->listed) return;
  list_change(at, tracked, entity);
  if (!entity) return;

  rk_shadow_pass pass = {at->catalog, &feed->everyone, &feed->owners, .changed_only = true,
                         .traits = tracked->changed};
  rk_span everyone = rk_steps_mark(&feed->everyone), owner = rk_steps_mark(&feed->owners);
  tracked->fresh = !tracked->before.exists || tracked->generation != entity->generation;
  tracked->generation = entity->generation;
  (tracked->fresh ? rk_shadow_start : rk_shadow_follow)(&tracked->shadow, entity, &pass);
  tracked->for_everyone = rk_steps_since(&feed->everyone, everyone);
  tracked->for_owner = rk_steps_since(&feed->owners, owner);
}

/* What a cart owns changes hands with the cart, though nothing of its own was written. */
static void gather_handed_on(gathering *at) {
  RK_EACH (entity, at->world, &rk_owner_trait) {
    rk_tracked *tracked = rk_id_map_get(&at->feed->tracked, entity->id);
    if (!tracked->listed && tracked->now.owner != owner_of(at->world, entity))
      list_change(at, tracked, entity);
  }
}

static int by_id(const void *a, const void *b) {
  rk_id left = (*(rk_tracked *const *)a)->id, right = (*(rk_tracked *const *)b)->id;
  return (left > right) - (left < right);
}

void rk_entity_feed_gather(rk_entity_feed *feed, rk_world *world, const rk_catalog *catalog) {
  gathering at = {feed, world, catalog};
  if (feed->tracked.count == 0) {
    gather_one(&at, 0, rk_world_entity(world));
    RK_EACH (entity, world, NULL) gather_one(&at, entity->id, entity);
  }
  rk_world_take_changes(world, gather_one, &at);
  if (!at.owners_moved) return;
  gather_handed_on(&at);
  qsort(feed->changes.items, feed->changes.count, sizeof(rk_tracked *), by_id);
}

/* `next` is the lowest id that the frame can still turn to. */
static void turn_to(rk_steps *frame, rk_id *next, rk_id id) {
  rk_steps_int(frame, -(int64_t)(id - *next) - 1);
  *next = id + 1;
}

static void write_whole(const rk_entity *entity, sight seen, const rk_catalog *catalog,
                        rk_viewer *viewer, rk_steps *frame) {
  rk_shadow_pass pass = {catalog, frame, seen == SEEN ? NULL : frame, .exact = seen == SELF};
  rk_shadow_start(seen == SELF ? &viewer->character : NULL, entity, &pass);
}

static void write_change(const rk_entity_feed *feed, const rk_tracked *change,
                         const rk_catalog *catalog, rk_viewer *viewer, rk_steps *frame) {
  sight before = sight_of(viewer, change->id, &change->before);
  sight now = sight_of(viewer, change->id, &change->now);
  if (now == UNSEEN) {
    if (before != UNSEEN) rk_steps_value(frame, RK_STEP_GONE, rk_nil());
  } else if (now == SELF && !change->fresh) {
    rk_shadow_pass pass = {catalog, frame, frame, .exact = true, .traits = change->changed};
    rk_shadow_follow(&viewer->character, change->entity, &pass);
  } else if (now == SELF || (now != before && !change->fresh)) {
    write_whole(change->entity, now, catalog, viewer, frame);
  } else {
    rk_steps_copy(frame, &feed->everyone, change->for_everyone);
    if (now == OWNED) rk_steps_copy(frame, &feed->owners, change->for_owner);
  }
}

void rk_entity_feed_delta(const rk_entity_feed *feed, const rk_catalog *catalog, rk_viewer *viewer,
                          rk_steps *frame) {
  rk_id next = 0;
  for (size_t i = 0; i < feed->changes.count; i++) {
    rk_span start = rk_steps_mark(frame);
    rk_id after = next;
    turn_to(frame, &after, feed->changes.items[i]->id);
    write_change(feed, feed->changes.items[i], catalog, viewer, frame);
    if (frame->count > start.count + 1)
      next = after;
    else
      rk_steps_rewind(frame, start);
  }
}

void rk_entity_feed_snapshot(const rk_entity_feed *feed, rk_world *world, const rk_catalog *catalog,
                             rk_viewer *viewer, rk_steps *frame) {
  rk_id next = 0;
  rk_cursor cursor = rk_cursor_start(world, NULL);
  for (rk_entity *entity = rk_world_entity(world); entity;
       entity = rk_cursor_next(world, &cursor)) {
    const rk_tracked *tracked = rk_id_map_get(&feed->tracked, entity->id);
    sight seen = sight_of(viewer, entity->id, &tracked->now);
    if (seen == UNSEEN) continue;
    turn_to(frame, &next, entity->id);
    write_whole(entity, seen, catalog, viewer, frame);
  }
}

static void destroy_tracked(rk_tracked *tracked) {
  rk_shadow_free(&tracked->shadow);
  rk_release(tracked->now.scope);
  free(tracked);
}

void rk_entity_feed_settle(rk_entity_feed *feed) {
  for (size_t i = 0; i < feed->changes.count; i++) {
    rk_tracked *tracked = feed->changes.items[i];
    rk_release(tracked->before.scope);
    tracked->listed = false;
    if (tracked->now.exists) continue;
    rk_id_map_put(&feed->tracked, tracked->id, NULL);
    destroy_tracked(tracked);
  }
  feed->changes.count = 0;
  rk_steps_clear(&feed->everyone);
  rk_steps_clear(&feed->owners);
}

void rk_entity_feed_free(rk_entity_feed *feed) {
  for (size_t i = 0; i < feed->tracked.capacity; i++)
    if (feed->tracked.slots[i].item) destroy_tracked(feed->tracked.slots[i].item);
  rk_id_map_free(&feed->tracked);
  free(feed->changes.items);
  rk_buffer_free(&feed->everyone.buffer);
  rk_buffer_free(&feed->owners.buffer);
}
