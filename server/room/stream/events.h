/* The events since the last send, each encoded once. One that mentions an entity goes only to those
 * who could see that entity when it happened. */
#pragma once

#include "room/stream/viewer.h"

typedef struct rk_mention {
  rk_id entity;
  rk_value scope;
} rk_mention;

typedef struct rk_fed_event {
  rk_span span;
  rk_id to;
  size_t first_mention, mention_count; /* Of entities with a scope. */
} rk_fed_event;

/* Zeroed, it is empty. */
typedef struct rk_event_feed {
  rk_steps steps;
  RK_ARRAY(rk_fed_event) events;
  RK_ARRAY(rk_mention) mentions;
  bool full;
} rk_event_feed;

void rk_event_feed_add(rk_event_feed *feed, rk_world *world, const rk_catalog *catalog,
                       const rk_event *event);

/* With `addressed_only`, it writes just the notices that were addressed to this viewer. */
void rk_event_feed_write(const rk_event_feed *feed, const rk_viewer *viewer, bool addressed_only,
                         rk_steps *out);
void rk_event_feed_clear(rk_event_feed *feed);
void rk_event_feed_free(rk_event_feed *feed);
