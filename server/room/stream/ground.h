/* In a room with `sight`, a page still finds paths across all of it. So it is told the shape and
 * the place of each obstacle and each piece of costly ground, however far, and nothing else of
 * them.
 *
 * Every page hears of each change here, so ground that moves is left out until it stands still. A
 * page that is near it follows the entity itself. */
#pragma once

#include "room/stream/viewer.h"

typedef struct rk_ground_news {
  rk_span span;
  rk_value scope;
} rk_ground_news;

/* Zeroed, it has seen nothing yet. */
typedef struct rk_ground_feed {
  rk_id_map pieces;
  RK_ARRAY(rk_id) withheld; /* The pieces that wait until they have stood still. */
  rk_buffer scratch;

  /* Of this send. */
  rk_steps steps;
  RK_ARRAY(rk_ground_news) news;
} rk_ground_feed;

/* Call it once a send, before any viewer's frame is written. */
void rk_ground_feed_follow(rk_ground_feed *feed, rk_world *world, const rk_catalog *catalog,
                           const rk_tracked_list *changes);
void rk_ground_feed_delta(const rk_ground_feed *feed, const rk_viewer *viewer, rk_steps *frame);
void rk_ground_feed_snapshot(const rk_ground_feed *feed, const rk_viewer *viewer, rk_steps *frame);
void rk_ground_feed_free(rk_ground_feed *feed);
