/* Events wait in one queue until the end of the tick, so a rollback takes them back by cutting it
 * short, and no handler ever runs in the middle of another's work. */
#include "schema/limits.h"
#include "world/core.h"
#include "world/world_data.h"

static const rk_shape topic_shape = {
    "topic",          RK_SHAPE_TEXT,   .required = true, .min = 1, .max = RK_NAME_BYTES_MAX,
    .names = "topic", .advisory = true};

static const rk_rule_point rule_points[] = {
    {"on", "Handles each event of a topic, at the end of the tick.", &topic_shape,
     .params = RK_MEMBERS({"event", RK_SHAPE_ANY, .required = true})},
    {0}};

/* The game's own topics, as `events` in game.json declares them. */
typedef struct config {
  rk_topic *topics;
  size_t count;
} config;

static const rk_shape event_members[] = {
    {"fields", RK_LIKE(rk_defaults_shape),
     .doc = "The payload's fields, each with a default value that also gives its type."},
    {0}};

static void declare(rk_game *game, rk_problems *problems) {
  config *own = rk_game_config(game, &rk_events_mechanic);
  rk_value declared = rk_map_get(rk_game_document(game), "events");
  size_t engine_count = game->topics.count;
  own->count = rk_map_count(declared);
  own->topics = rk_game_alloc(game, own->count * sizeof *own->topics);
  for (size_t i = 0; i < own->count; i++) {
    rk_value name = rk_map_key_at(declared, i);
    for (size_t taken = 0; taken < engine_count; taken++)
      if (rk_text_is(name, game->topics.items[taken]->name))
        rk_problem_add(problems, RK_BAD_KEY, RK_AT_KEY(RK_AT_KEY(NULL, "events"), name.text),
                       "the event \"%s\" is the engine's own. Rename it.", name.text);
    rk_value fields = rk_map_get(rk_map_at(declared, i), "fields");
    own->topics[i] = (rk_topic){name.text, .members = rk_fields_of_defaults(game, fields)};
    RK_PUSH(game->topics, &own->topics[i]);
    rk_game_add_name(game, "topic", name);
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

/* The payload of a declared topic is checked, and has its defaults filled in. */
static bool payload_of(const rk_call *call, rk_value *payload) {
  const rk_game *game = rk_world_game(call->world);
  const config *own = rk_game_config(game, &rk_events_mechanic);
  rk_value given = rk_is_nil(call->args[1]) ? rk_map() : call->args[1];
  for (size_t i = 0; i < own->count; i++) {
    const rk_topic *topic = &own->topics[i];
    if (!rk_text_is(call->args[0], topic->name)) continue;
    const rk_shape shape = {.type = RK_SHAPE_RECORD, .members = topic->members};
    if (!rk_shape_accepts(&shape, given, rk_game_vocabulary(game), topic->name, call->error))
      return false;
    *payload = rk_fields_filled(topic->members, given);
    return true;
  }
  *payload = rk_retain(given);
  return true;
}

static bool emit(rk_call *call) {
  rk_value payload;
  if (!check_room(call) || !payload_of(call, &payload)) return false;
  rk_emit(call->world, call->args[0], payload);
  return true;
}

static bool notify(rk_call *call) {
  const rk_entity *character = call->entities[2];
  if (character && !character->personal)
    return rk_fail(call->error, "\"character\" must be a player's character, not a \"%s\".",
                   character->kind.text);
  rk_value payload;
  if (!check_room(call) || !payload_of(call, &payload)) return false;
  rk_notify(call->world, call->args[0], payload, character ? character->id : 0);
  return true;
}

const rk_mechanic rk_events_mechanic = {
    .name = "events",
    .settings = RK_MEMBERS(
        {"events", RK_SHAPE_TABLE,
         "The game's own events and notices whose payloads have types, by topic.", .max = 1024,
         .item = RK_ITEM(.type = RK_SHAPE_RECORD, .members = event_members)}),
    .config_bytes = sizeof(config),
    .declare = declare,
    .rule_points = rule_points,
    .verbs = (const rk_verb[]){
        {"emit", emit, "Sends an event to handlers and pages, at the end of the tick.",
         RK_MEMBERS({"topic", RK_LIKE(topic_shape), .required = true}, {"payload", RK_SHAPE_ANY})},
        {"notify", notify, "Sends a notice to one character's page, or to every page.",
         RK_MEMBERS({"topic", RK_LIKE(topic_shape), .required = true}, {"payload", RK_SHAPE_ANY},
                    {"character", RK_SHAPE_ENTITY})},
        {0}}};
