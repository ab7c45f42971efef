#include "world/event_queue.h"

#include "world/budget.h"
#include "world/world_data.h"

static void enqueue(rk_world *world, rk_event event) {
  if (world->def.predicting) {
    rk_release(event.payload);
    return;
  }
  rk_retain(event.topic);
  rk_charge_room(world, RK_EVENT_WORK);
  RK_PUSH(world->events, (rk_queued_event){event, world->event_depth});
}

void rk_emit(rk_world *world, rk_value topic, rk_value taken_payload) {
  enqueue(world, (rk_event){topic, taken_payload});
}

void rk_notify(rk_world *world, rk_value topic, rk_value taken_payload, rk_id to) {
  enqueue(world, (rk_event){topic, taken_payload, .notice = true, .to = to});
}

void rk_drop_events(rk_world *world, size_t kept) {
  while (world->events.count > kept) {
    const rk_event *event = &world->events.items[--world->events.count].event;
    rk_release(event->topic);
    rk_release(event->payload);
  }
}
