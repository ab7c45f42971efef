#include "mechanics/navigation/walkers.h"

#include "mechanics/characters/characters.h"
#include "mechanics/navigation/path.h"
#include "mechanics/space/space.h"
#include "mechanics/stats/stats.h"
#include "world/budget.h"

#define SPEED_MAX 1000.0

/* A walk after an entity ends this near to it, or to the nearest side of its obstacle. */
#define BESIDE_METRES 1.0

/* A path is found again when its entity has moved this far, and no more often than this. */
#define STRAYED_METRES 0.5
#define REPLAN_SECONDS 0.25

/* Walkers beyond this, or beyond the room's budget, wait for the next tick, so that a crowd that is
 * sent off at once costs no tick much. */
enum { PLANS_PER_TICK_MAX = 256, STALLS_MAX = 3 };

static bool apply_walker(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error);
static void remove_walker(rk_world *world, rk_entity *entity);

static const rk_shape walker_fields[] = {{"speed", RK_SHAPE_NUMBER,
                                          "Metres a second: the base of its stat \"moveSpeed\".",
                                          .fallback = RK_NUMBER_INIT(3), .max = SPEED_MAX},
                                         {0}};
static const rk_trait walker_trait = {"walker",
                                      "The room can walk it, with walkTo.",
                                      RK_FIELDS(walker_fields),
                                      .saved = true,
                                      .apply = apply_walker,
                                      .remove = remove_walker};

/* Only the goal is saved. PATH has the corners that are left, as rk_path_find gives them, and is
 * nil while it is yet to be found. It leads to where the goal was then: AIM_X, AIM_Z. */
enum { GOAL, WITHIN, PATH, AIM_X, AIM_Z, REPLAN_TICK, STALLS };

#define DERIVED(name)                                                                              \
  name, RK_SHAPE_NUMBER, .fallback = RK_NUMBER_INIT(0), .flags = RK_FIELD_HIDDEN | RK_FIELD_UNSAVED

static const rk_shape walk_fields[] = {
    {"to", RK_LIKE(rk_place_shape)},
    {"within", RK_LIKE(rk_metres_shape), .fallback = RK_NUMBER_INIT(0)},
    {"path", RK_SHAPE_LIST, .flags = RK_FIELD_HIDDEN | RK_FIELD_UNSAVED},
    {DERIVED("aimX")},
    {DERIVED("aimZ")},
    {DERIVED("replanTick")},
    {DERIVED("stalls")},
    {0}};
static const rk_trait walk_trait = {"$walking",
                                    "Where a walker is going.",
                                    RK_FIELDS(walk_fields),
                                    .stream = RK_STREAM_NONE,
                                    .saved = true,
                                    .of_room = true,
                                    .verbs = "walkTo and stopWalking"};

static bool apply_walker(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error) {
  if (entity->personal || entity->id == 0)
    return rk_fail(error, "a \"%s\" cannot be a walker: only spawned entities can.",
                   entity->kind.text);
  rk_attach(world, entity, &rk_velocity_trait);
  return rk_write_fields(world, entity, &walker_trait, fields, error);
}

static void stop(rk_world *world, rk_entity *entity) {
  if (!rk_get(entity, &walk_trait)) return;
  rk_detach(world, entity, &walk_trait);
  rk_move_body(world, entity, (rk_spot){0, 0});
}

static void remove_walker(rk_world *world, rk_entity *entity) {
  stop(world, entity);
  rk_detach(world, entity, &walker_trait);
}

static void finish(rk_world *world, rk_entity *entity, rk_value topic) {
  rk_value event = rk_map();
  rk_map_set(&event, "entity", rk_ref(entity->id));
  rk_emit(world, topic, event);
  stop(world, entity);
}

static bool plan(rk_world *world, rk_component *walk, rk_spot goal) {
  rk_spot at = rk_spot_of(walk->entity);
  rk_path_query query = {at.x, at.z, goal.x, goal.z, walk->fields[WITHIN].number, walk->entity};
  rk_write(world, walk, PATH, rk_path_find(world, &query));
  rk_write(world, walk, AIM_X, rk_number(goal.x));
  rk_write(world, walk, AIM_Z, rk_number(goal.z));
  rk_write(world, walk, REPLAN_TICK,
           rk_number((double)(rk_world_tick(world) + rk_world_ticks(world, REPLAN_SECONDS))));
  return !rk_is_nil(walk->fields[PATH]);
}

/* One tick along the path. Returns false where something that the path did not know of held it up.
 */
static bool advance(rk_world *world, rk_component *walk, double speed) {
  rk_entity *entity = walk->entity;
  rk_spot from = rk_spot_of(entity);
  rk_spot corner = {rk_list_at(walk->fields[PATH], 0).number,
                    rk_list_at(walk->fields[PATH], 1).number};
  double seconds = rk_world_delta_seconds(world), distance = rk_distance(from, corner);
  bool reaches = distance <= speed * seconds + 1e-9;
  rk_spot velocity = rk_spot_along((rk_spot){0, 0}, rk_spot_between(from, corner),
                                   reaches ? 1 / seconds : speed / distance);
  rk_move_body(world, entity, velocity);
  if (rk_distance(rk_spot_of(entity), rk_spot_along(from, velocity, seconds)) > 1e-6) return false;
  if (!reaches) return true;
  rk_step_to(world, rk_get(entity, &rk_transform_trait), corner, NULL);
  rk_splice(world, walk, PATH, 0, 2, NULL, 0);
  rk_write(world, walk, STALLS, rk_number(0));
  return true;
}

static bool needs_plan(const rk_world *world, const rk_component *walk, rk_spot goal) {
  rk_spot aim = {walk->fields[AIM_X].number, walk->fields[AIM_Z].number};
  return rk_list_count(walk->fields[PATH]) == 0 ||
         (rk_distance(aim, goal) > STRAYED_METRES &&
          walk->fields[REPLAN_TICK].number <= (double)rk_world_tick(world));
}

static void walk_one(rk_world *world, rk_component *walk, double speed, int *plans) {
  rk_entity *entity = walk->entity;
  rk_value named = walk->fields[GOAL];
  const rk_entity *followed = rk_entity_resolve(world, named);
  rk_spot goal = followed ? rk_spot_of(followed) : rk_spot_of_point(named);
  double within = walk->fields[WITHIN].number;
  bool lost = named.type != RK_LIST && !followed;
  if (!lost && !rk_within(rk_spot_of(entity), goal, within)) {
    if (needs_plan(world, walk, goal) && !rk_should_yield(world) && ++*plans <= PLANS_PER_TICK_MAX)
      lost = !plan(world, walk, goal);
    if (rk_list_count(walk->fields[PATH]) && !advance(world, walk, speed)) {
      rk_write(world, walk, PATH, rk_nil());
      rk_write(world, walk, STALLS, rk_number(walk->fields[STALLS].number + 1));
      lost = walk->fields[STALLS].number > STALLS_MAX;
    }
  }
  if (lost)
    finish(world, entity, rk_literal("walk.blocked"));
  else if (rk_within(rk_spot_of(entity), goal, within))
    finish(world, entity, rk_literal("walk.arrived"));
}

static void run_walkers(rk_world *world) {
  int plans = 0;
  RK_EACH (entity, world, &walk_trait) {
    const rk_component *walker = rk_get(entity, &walker_trait);
    if (!walker || !rk_is_active(entity)) {
      stop(world, entity);
      continue;
    }
    double speed =
        rk_clamp(rk_stat_move_speed(world, entity, walker->fields[0].number), 0, SPEED_MAX);
    walk_one(world, rk_get(entity, &walk_trait), speed, &plans);
  }
}

static bool walk_to(rk_call *call) {
  rk_world *world = call->world;
  rk_entity *entity = call->entities[0];
  rk_value goal = call->args[1];
  double within = 0;
  if (goal.type != RK_LIST) {
    const rk_entity *followed = rk_entity_require(world, goal, call->error);
    if (!followed) return false;
    rk_area area;
    goal = rk_ref(followed->id);
    within = BESIDE_METRES +
             (rk_obstacle_area(followed, &area) ? area.radius + fmin(area.half.x, area.half.z) : 0);
  }
  if (!rk_get(entity, &walker_trait) && !apply_walker(world, entity, rk_map(), call->error))
    return false;
  within = fmin(rk_number_or(rk_map_get(call->args[2], "within"), within), rk_metres_shape.max);
  rk_component *walk = rk_attach(world, entity, &walk_trait);
  if (rk_equal(walk->fields[GOAL], goal) && walk->fields[WITHIN].number == within) return true;
  rk_write(world, walk, GOAL, rk_retain(goal));
  rk_write(world, walk, WITHIN, rk_number(within));
  rk_write(world, walk, PATH, rk_nil());
  rk_write(world, walk, STALLS, rk_number(0));
  return true;
}

static bool stop_walking(rk_call *call) {
  stop(call->world, call->entities[0]);
  return true;
}

static const rk_shape entity_members[] = {{"entity", RK_SHAPE_ENTITY, .required = true}, {0}};

const rk_mechanic rk_walkers_mechanic = {
    .name = "walkers",
    .traits = (const rk_trait *const[]){&walker_trait, &walk_trait, NULL},
    .systems = (const rk_system[]){{"walkers.move", 350, run_walkers}, {0}},
    .topics =
        (const rk_topic[]){{"walk.arrived", "A walker has reached its goal.", entity_members},
                           {"walk.blocked", "A walker has no way to its goal, or the goal is gone.",
                            entity_members},
                           {0}},
    .verbs = (const rk_verb[]){
        {"walkTo", walk_to, "Walks an entity to a point or after another, round obstacles.",
         RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true},
                    {"to", RK_LIKE(rk_place_shape), .required = true},
                    {"options", RK_SHAPE_RECORD,
                     .members = RK_MEMBERS(
                         {"within", RK_LIKE(rk_metres_shape),
                          .doc = "How near is there: 0 for a point, and 1 for an entity."})})},
        {"stopWalking", stop_walking, "Ends its walk, with no event.", entity_members},
        {0}}};
