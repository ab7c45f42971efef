/* A timer names its code instead of holding it, so it can be saved, and outlives a reload. */
#include "schema/limits.h"
#include "schema/text.h"
#include "world/agenda.h"
#include "world/budget.h"
#include "world/core.h"
#include "world/state.h"

enum { WAITING, LAST_ID };

static const rk_shape fields[] = {
    {"waiting", RK_SHAPE_LIST, .fallback = RK_LIST_INIT,
     .item = RK_ITEM(.type = RK_SHAPE_RECORD,
                     .members = RK_MEMBERS({"due", RK_LIKE(rk_tick_shape), .required = true},
                                           {"id", RK_LIKE(rk_tick_shape), .required = true},
                                           {"timer", RK_LIKE(rk_name_shape), .required = true},
                                           {"payload", RK_SHAPE_ANY}))},
    {"lastId", RK_LIKE(rk_tick_shape), .fallback = RK_NUMBER_INIT(0)},
    {0}};

static const rk_trait timers_trait = {"$timers", RK_FIELDS(fields), .stream = RK_STREAM_NONE,
                                      .saved = true, .hidden = true};

static const rk_rule_point rule_points[] = {
    {"timer", "Names the code that `world:after` runs.",
     RK_ITEM("name", RK_LIKE(rk_name_shape), .required = true), .single = true,
     .params = RK_MEMBERS({"payload", RK_SHAPE_ANY, .required = true})},
    {0}};

static void ring(rk_world *world, rk_component *timers, rk_value timer) {
  rk_value name = rk_map_get(timer, "timer"), payload = rk_map_get(timer, "payload");
  const rk_callback *code = rk_rules_find(rk_world_rules(world), rule_points, name, 0);
  uint64_t resume_tick = code ? rk_rule_suspended_until(world, code) : 0;
  if (resume_tick)
    rk_agenda_add(world, timers, WAITING, resume_tick, rk_retain(timer));
  else if (code)
    rk_invoke_rule(world, code, "timer", name.text, &payload, 1, NULL);
  else
    rk_log(world, RK_LOG_WARNING, "the timer \"%s\" fell due, and the rules no longer have it.",
           name.text);
}

static void run_timers(rk_world *world) {
  rk_component *timers = rk_get(rk_world_entity(world), &timers_trait);
  if (!timers) return;
  /* One that a timer sets for now waits a tick, or it could set itself for ever. */
  double last_id = timers->fields[LAST_ID].number;
  while (!rk_should_yield(world) && rk_agenda_is_due(world, timers, WAITING, 0) &&
         rk_map_get(rk_list_at(timers->fields[WAITING], 0), "id").number <= last_id) {
    rk_value timer = rk_agenda_take(world, timers, WAITING, 0);
    ring(world, timers, timer);
    rk_release(timer);
  }
}

static bool after(rk_call *call) {
  rk_world *world = call->world;
  rk_value name = call->args[1], known = rk_rules_keys(rk_world_rules(world), rule_points);
  if (!rk_map_has(known, name)) {
    rk_nearest nearest = {.wanted = name.text};
    for (size_t i = 0; i < rk_map_count(known); i++)
      rk_nearest_offer(&nearest, rk_map_key_at(known, i).text);
    return rk_fail(call->error, "there is no timer \"%s\".%s", name.text,
                   nearest.best ? rk_nearest_hint(&nearest) : " Register it with game.timer.");
  }
  rk_component *timers = rk_attach(world, rk_world_entity(world), &timers_trait);
  if (rk_list_count(timers->fields[WAITING]) >= RK_TIMERS_MAX)
    return rk_fail(call->error, "the room has reached the limit of %d timers.", RK_TIMERS_MAX);
  rk_value id = rk_number(timers->fields[LAST_ID].number + 1), timer = rk_map();
  rk_write(world, timers, LAST_ID, id);
  rk_map_set(&timer, "id", id);
  rk_map_set(&timer, "payload", rk_is_nil(call->args[2]) ? rk_map() : rk_retain(call->args[2]));
  rk_map_set(&timer, "timer", rk_retain(name));
  rk_agenda_add(world, timers, WAITING,
                rk_world_tick(world) + rk_world_ticks(world, call->args[0].number), timer);
  call->results[0] = id;
  return true;
}

static bool cancel_timer(rk_call *call) {
  rk_component *timers = rk_get(rk_world_entity(call->world), &timers_trait);
  size_t at = timers ? rk_list_count(timers->fields[WAITING]) : 0;
  while (at > 0 &&
         !rk_equal(rk_map_get(rk_list_at(timers->fields[WAITING], at - 1), "id"), call->args[0]))
    at--;
  if (timers) rk_charge(call->world, (rk_list_count(timers->fields[WAITING]) - at) * RK_ITEM_WORK);
  if (at > 0) rk_release(rk_agenda_take(call->world, timers, WAITING, at - 1));
  call->results[0] = rk_bool(at > 0);
  return true;
}

static bool rescale(rk_world *world, rk_entity *self, rk_value ratio, rk_error *error) {
  (void)error;
  rk_agenda_rescale(world, rk_get(self, &timers_trait), WAITING, ratio.number);
  return true;
}

const rk_mechanic rk_timers_mechanic = {
    .name = "timers",
    .traits = (const rk_trait *const[]){&timers_trait, NULL},
    .systems = (const rk_system[]){{"world.timers", RK_ORDER_TIMERS, run_timers}, {0}},
    .rule_points = rule_points,
    .listeners = (const rk_listener[]){{&rk_ticks_rescaled, rescale}, {0}},
    .verbs = (const rk_verb[]){
        {"after", after, "Runs the named timer later, across restarts too.",
         RK_MEMBERS({"seconds", RK_LIKE(rk_seconds_shape), .required = true},
                    {"timer", RK_LIKE(rk_name_shape), .required = true}, {"payload", RK_SHAPE_ANY}),
         RK_MEMBERS({"id", RK_SHAPE_NUMBER, .required = true})},
        {"cancelTimer", cancel_timer, "Stops a timer, and answers whether it was still waiting.",
         RK_MEMBERS({"id", RK_SHAPE_NUMBER, .required = true}),
         RK_MEMBERS({"cancelled", RK_SHAPE_BOOL, .required = true})},
        {0}}};
