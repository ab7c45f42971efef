/* A room's budget of work for one tick. Work is counted and never timed, so the daemon, a test, a
 * replay and the simulator all stop the same call at the same place. One unit is about the cost of
 * one Lua instruction.
 *
 * The smallest thing gives way first:
 *   1. Work that can wait, such as timers and commands, goes on in the next tick.
 *   2. A call that runs out is undone.
 *   3. A rule that does so again is suspended, for twice as long each time.
 * What follows from there needs a clock, and is the scheduler's job. */
#pragma once

#include "world/verb.h"

enum {
  RK_TICK_WORK = 12000000,        /* Past it, only the rules that have spent little still run. */
  RK_MODEST_RULE_WORK = 500000,   /* What a rule may spend in any tick, up to the next limit. */
  RK_TICK_WORK_MAX = 15000000,    /* Past it, no rule runs. */
  RK_STEP_WORK = 3000000,         /* After it, an engine's system leaves the rest for later. */
  RK_OPENING_ENTITY_WORK = 2000,  /* Added to the budget for each entity, while a room opens. */
  RK_SUSPENSION_SECONDS_MAX = 64, /* A rule that behaves for this long is forgiven, too. */
};

/* Prices. */
enum {
  RK_ITEM_WORK = 2,   /* Looking at one entity or value in a search. */
  RK_MATCH_WORK = 5,  /* Testing one good or modifier against a filter. */
  RK_WRITE_WORK = 20, /* One change, which can be undone. */
  RK_EVENT_WORK = 100,
  RK_CALL_WORK = 100,
  RK_SPAWN_WORK = 400,
  RK_LOG_WORK = 2000,
};

/* The part of the budget that the script's VM reads and writes as it runs. */
typedef struct rk_meter {
  uint64_t work;    /* In this tick. */
  uint64_t limit;   /* The running rule must stop once `work` passes it. */
  uint64_t strings; /* Short ones that Lua has made in this tick. */
  bool ran_out;     /* The running rule met this limit, or one of the VM's own. */
} rk_meter;

rk_meter *rk_world_meter(rk_world *world);

/* Charges the running rule for what a verb searches or copies. The engine's own walks over its
 * entities are free here: they are the same in every tick, and no rule should give way to them. */
void rk_charge(rk_world *world, uint64_t work);

/* Charges the room, whether or not a rule is running. */
void rk_charge_room(rk_world *world, uint64_t work);

/* Whether the running system, or the tick's commands, should leave what is left for the next tick.
 */
bool rk_should_yield(const rk_world *world);

/* The tick at which a suspended rule is tried again, or 0 for one that may run now. */
uint64_t rk_rule_suspended_until(const rk_world *world, const rk_callback *rule);

/* Whether the latest rk_invoke_rule failed for want of budget, and not by an error of its own. */
bool rk_rule_gave_way(const rk_world *world);

/* Counted since the world was made. */
typedef struct rk_budget_stats {
  uint64_t overruns, suspensions;
  uint64_t last_tick_work;
  bool overspent; /* The last tick went past RK_TICK_WORK. */
} rk_budget_stats;

const rk_budget_stats *rk_world_budget_stats(const rk_world *world);

/* Gives the caller `[{rule, at, seconds}]`: each suspended rule, where it was registered, and the
 * time until it is tried again. */
rk_value rk_world_suspended_rules(const rk_world *world);
