/* Events wait in one queue until the end of the tick, so a rollback takes them back by cutting it
 * short, and no handler ever runs in the middle of another's work. */
#include "schema/limits.h"
#include "world/core.h"
#include "world/internal.h"

static const rk_shape topic_shape = {
    "topic",          RK_SHAPE_TEXT,   .required = true, .min = 1, .max = RK_NAME_BYTES_MAX,
    .names = "topic", .advisory = true};

static const rk_rule_point rule_points[] = {
    {"on", "Handles each event of a topic, at the end of the tick.", &topic_shape,
     .params = RK_MEMBERS({"event", RK_SHAPE_ANY, .required = true})},
    {0}};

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

static void deliver(rk_world *world, const rk_event *event) {
  const rk_observer *observer = &world->def.observer;
  if (observer->event) observer->event(observer->context, world, event);
  if (event->notice) return;
  const rk_callback *handler = NULL;
  for (size_t i = 0; (handler = rk_rules_find(world->def.rules, rule_points, event->topic, i)); i++)
    rk_invoke_rule(world, handler, "handler of", event->topic.text, &event->payload, 1, NULL);
  const rk_topic *topic = NULL;
  for (size_t i = 0; (topic = rk_game_topic(world->def.game, i)); i++)
    if (topic->then && rk_text_is(event->topic, topic->name)) topic->then(world, event->payload);
}

void rk_world_deliver_events(rk_world *world) {
  RK_ASSERT(world->depth == 0 && world->event_depth == 0);
  for (size_t i = 0; i < world->events.count; i++) {
    /* A copy, as handlers move the queue. Depths never fall along it. */
    rk_queued_event queued = world->events.items[i];
    if (queued.depth > RK_EVENT_DEPTH_MAX) {
      rk_log(world, RK_LOG_SCRIPT,
             "the event \"%s\" was dropped, with %zu more: handlers emitted events past the "
             "depth of %d. Break the chain, or go on from a timer.",
             queued.event.topic.text, world->events.count - i - 1, RK_EVENT_DEPTH_MAX);
      break;
    }
    world->event_depth = queued.depth + 1;
    deliver(world, &queued.event);
  }
  world->event_depth = 0;
  rk_drop_events(world, 0);
}

static bool check_room(const rk_call *call) {
  return call->world->events.count < RK_EVENTS_MAX ||
         rk_fail(call->error, "this tick has reached the limit of %d events.", RK_EVENTS_MAX);
}

static rk_value payload_of(const rk_call *call) {
  return rk_is_nil(call->args[1]) ? rk_map() : rk_retain(call->args[1]);
}

static bool emit(rk_call *call) {
  if (!check_room(call)) return false;
  rk_emit(call->world, call->args[0], payload_of(call));
  return true;
}

static bool notify(rk_call *call) {
  const rk_entity *character = call->entities[2];
  if (character && !character->personal)
    return rk_fail(call->error, "\"character\" must be a player's character, not a \"%s\".",
                   character->kind.text);
  if (!check_room(call)) return false;
  rk_notify(call->world, call->args[0], payload_of(call), character ? character->id : 0);
  return true;
}

const rk_mechanic rk_events_mechanic = {
    .name = "events",
    .rule_points = rule_points,
    .verbs = (const rk_verb[]){
        {"emit", emit, "Sends an event to handlers and pages, at the end of the tick.",
         RK_MEMBERS({"topic", RK_LIKE(topic_shape), .required = true}, {"payload", RK_SHAPE_ANY})},
        {"notify", notify, "Sends a notice to one character's page, or to every page.",
         RK_MEMBERS({"topic", RK_LIKE(topic_shape), .required = true}, {"payload", RK_SHAPE_ANY},
                    {"character", RK_SHAPE_ENTITY})},
        {0}}};
