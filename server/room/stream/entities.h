/* The state part of frames. Each changed entity is encoded once for everyone who sees it and once
 * more for its owner, and a viewer's frame is copied together from those. */
#pragma once

#include "base/id_map.h"
#include "room/stream/sight.h"

/* Where one change starts in the delta of a viewer who owns nothing and is in no scope. */
typedef struct rk_common_mark {
  size_t at, count;
  rk_id next;  /* The lowest id that the frame can still turn to. */
  rk_id owner; /* Whose own delta differs here, or 0. */
  bool varies; /* Anyone's may. */
} rk_common_mark;

/* Zeroed, it has seen nothing yet. */
typedef struct rk_entity_feed {
  rk_id_map tracked;
  rk_sight *sight; /* NULL in a room with none. The feed destroys it. */
  uint64_t sends;

  /* Of this send. */
  rk_tracked_list changes; /* In id order. */
  rk_steps everyone, owners;
  rk_steps wholes; /* Entities that came into someone's view. */
  rk_steps common;
  RK_ARRAY(rk_common_mark) marks; /* For each change, and one for the end. */
} rk_entity_feed;

/* A send gathers the changes, writes each viewer's delta or snapshot, and then settles. Where sight
 * limits a viewer, it must have just looked. */
void rk_entity_feed_gather(rk_entity_feed *feed, rk_world *world, const rk_catalog *catalog,
                           size_t viewer_count);
void rk_entity_feed_delta(rk_entity_feed *feed, rk_world *world, const rk_catalog *catalog,
                          rk_viewer *viewer, rk_steps *frame);
void rk_entity_feed_snapshot(rk_entity_feed *feed, rk_world *world, const rk_catalog *catalog,
                             rk_viewer *viewer, rk_steps *frame);
void rk_entity_feed_settle(rk_entity_feed *feed);

void rk_entity_feed_free(rk_entity_feed *feed);

/* The players that the entity's scope lists, borrowed; nil where everyone sees it. */
rk_value rk_entity_scope(const rk_entity *entity);

/* The character that the entity is, or belongs to at any remove; or 0. */
rk_id rk_entity_owner(rk_world *world, rk_entity *entity);
