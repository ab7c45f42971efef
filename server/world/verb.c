/* Calls across the border between the engine and a game's code, in both directions. */
#include "world/verb.h"

#include "schema/limits.h"
#include "world/budget.h"
#include "world/journal.h"
#include "world/log.h"
#include "world/weight.h"
#include "world/world_data.h"

/* Past it, a tick has less left than the instructions that one call may run. */
enum { CROWDED_TICK_WORK = 2000000 };

/* A handler of an entity's going may still ask about it, by its handle. */
static rk_entity *find_argument(const rk_verb *verb, const rk_call *call, rk_value name) {
  bool recalls = (verb->flags & RK_VERB_READS) && name.type == RK_ENTITY;
  rk_entity *entity = recalls ? rk_entity_recall(call->world, name.entity) : NULL;
  return entity ? entity : rk_entity_require(call->world, name, call->error);
}

static bool check_arguments(const rk_verb *verb, rk_call *call) {
  const rk_vocabulary *vocabulary = &call->world->def.game->vocabulary;
  for (size_t i = 0; verb->params && verb->params[i].type; i++) {
    const rk_shape *param = &verb->params[i];
    if ((call->checked >> i & 1) || (rk_is_nil(call->args[i]) && !param->required)) continue;
    if (rk_is_nil(call->args[i]))
      return rk_fail(call->error, "argument %zu, \"%s\", is missing.", i + 1, param->name);
    bool is_handle = param->type == RK_SHAPE_ENTITY && call->args[i].type == RK_ENTITY;
    if (!is_handle && !rk_shape_accepts(param, call->args[i], vocabulary, param->name, call->error))
      return false;
    if ((is_handle || rk_shape_body(param)->type == RK_SHAPE_ENTITY) &&
        !(call->entities[i] = find_argument(verb, call, call->args[i])))
      return false;
  }
  return true;
}

static bool check_depth(const rk_world *world, rk_error *error) {
  return world->depth < RK_TRANSACTION_DEPTH_MAX ||
         rk_fail(error, "verbs and hooks are nested too deeply: the limit is %d.",
                 RK_TRANSACTION_DEPTH_MAX);
}

static bool run_verb(const rk_verb *verb, rk_call *call) {
  rk_world *world = call->world;
  if (verb->flags & RK_VERB_PROPERTY) return verb->run(call);
  if (!(verb->flags & RK_VERB_READS) && (world->restrictions & RK_READ_ONLY))
    return rk_fail(call->error, "this hook is read-only, and cannot write to the world.");
  if (!check_depth(world, call->error) || !check_arguments(verb, call)) return false;
  if (call->entities[0] && call->entities[0]->stand_in && !(verb->flags & RK_VERB_READS))
    return rk_fail(call->error, "this player was lost in a crash or a deploy, and the room does "
                                "not hold her record. Her character can only be read.");
  rk_mark mark = rk_begin(world);
  bool ran =
      verb->run(call) && (world->bytes <= mark.bytes || (verb->flags & RK_VERB_NEEDS_NO_SPACE) ||
                          rk_world_has_space(world, call->error));
  if (ran)
    rk_commit(world, mark);
  else
    rk_rollback(world, mark);
  return ran;
}

bool rk_verb_call(const rk_verb *verb, rk_call *call) {
  rk_world *world = call->world;
  call->result_count = 1;
  if (world->def.predicting && !(verb->flags & (RK_VERB_READS | RK_VERB_PREDICTED))) return true;
  const char *outer = world->verb_name;
  world->verb_name = verb->name;
  /* Only a test calls a verb from outside any rule, and as often as it likes. */
  if (!world->depth) rk_budget_renew(&world->budget);
  bool ran = run_verb(verb, call);
  world->verb_name = outer;
  if (ran) return true;
  for (size_t i = 0; i < RK_VERB_RESULTS_MAX; i++) rk_replace(&call->results[i], rk_nil());
  return rk_fail(call->error, "%s: %s", verb->name, call->error->message);
}

unsigned rk_restrict(rk_world *world, unsigned restrictions) {
  unsigned earlier = world->restrictions;
  world->restrictions |= restrictions;
  return earlier;
}

void rk_unrestrict(rk_world *world, unsigned earlier) { world->restrictions = earlier; }

bool rk_is_restricted(const rk_world *world, unsigned restriction) {
  return world->restrictions & restriction;
}

bool rk_invoke(rk_world *world, const rk_callback *callback, const rk_value *args, size_t count,
               rk_value *result, rk_error *error) {
  RK_ASSERT(!world->authoring);
  if (result) *result = rk_nil();
  if (!check_depth(world, error)) return false;
  rk_mark mark = rk_begin(world);
  bool ran = callback->run(callback->context, world, args, count, result, error);
  if (ran)
    rk_commit(world, mark);
  else
    rk_rollback(world, mark);
  return ran;
}

static bool run_rule(rk_world *world, const rk_callback *callback, const rk_value *args,
                     size_t count, rk_value *result, rk_error *error) {
  rk_budget *budget = &world->budget;
  uint64_t began = budget->meter.work;
  budget->meter.work += RK_CALL_WORK;
  budget->rules_running++;
  bool ran = rk_invoke(world, callback, args, count, result, error);
  budget->rules_running--;
  if (!ran && rk_is_nil(world->refusal)) budget->meter.work += RK_LOG_WORK;
  rk_budget_bill(budget, callback, budget->meter.work - began);
  return ran;
}

bool rk_invoke_rule(rk_world *world, const rk_callback *callback, const char *role,
                    const char *name, const rk_value *args, size_t count, rk_value *result) {
  const char *outer_role = world->rule_role, *outer_name = world->rule_name;
  world->rule_role = role;
  world->rule_name = name;
  if (result) *result = rk_nil();
  rk_budget *budget = &world->budget;
  uint64_t began = budget->meter.work;
  rk_error error, title;
  bool called = rk_budget_admit(world, callback, &error);
  bool ran = called && run_rule(world, callback, args, count, result, &error);
  budget->gave_way = !ran && (!called || budget->meter.ran_out);
  budget->crowded_out = budget->gave_way && (!called || began > CROWDED_TICK_WORK);
  if (budget->gave_way) {
    rk_fail(&title, "the %s \"%s\"", role, name);
    rk_budget_report(world, callback, called, budget->meter.work - began, title.message,
                     error.message);
  } else if (!ran && rk_is_nil(world->refusal)) {
    rk_log(world, RK_LOG_SCRIPT, "%s (in the %s \"%s\")", error.message, role, name);
  }
  world->rule_role = outer_role;
  world->rule_name = outer_name;
  return ran;
}
