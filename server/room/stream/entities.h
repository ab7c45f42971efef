/* The state part of frames. Each changed entity is encoded once for everyone who sees it and once
 * more for its owner, and a viewer's frame is copied together from those. */
#pragma once

#include "base/id_map.h"
#include "room/stream/viewer.h"

typedef struct rk_tracked rk_tracked;

/* Zeroed, it has seen nothing yet. */
typedef struct rk_entity_feed {
  rk_id_map tracked;
  RK_ARRAY(rk_tracked *) changes; /* Of this send, in id order. */
  rk_steps everyone, owners;
} rk_entity_feed;

/* A send gathers the changes, writes each viewer's delta or snapshot, and then settles. */
void rk_entity_feed_gather(rk_entity_feed *feed, rk_world *world, const rk_catalog *catalog);
void rk_entity_feed_delta(const rk_entity_feed *feed, const rk_catalog *catalog, rk_viewer *viewer,
                          rk_steps *frame);
void rk_entity_feed_snapshot(const rk_entity_feed *feed, rk_world *world, const rk_catalog *catalog,
                             rk_viewer *viewer, rk_steps *frame);
void rk_entity_feed_settle(rk_entity_feed *feed);

void rk_entity_feed_free(rk_entity_feed *feed);

/* The players that the entity's scope lists, borrowed; nil where everyone sees it. */
rk_value rk_entity_scope(const rk_entity *entity);
