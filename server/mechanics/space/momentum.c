#include "mechanics/space/momentum.h"

#include "mechanics/space/space.h"

#define SPEED_MAX 1000.0

static void wake(rk_world *world, rk_entity *body) {
  rk_active_wake(rk_drifting_bodies(world), world, body);
}

#define AXIS(name) name, RK_LIKE(rk_axis_shape), .fallback = RK_NUMBER_INIT(0)

static const rk_shape momentum_fields[] = {{AXIS("x")}, {AXIS("y")}, {AXIS("z")}, {0}};
static const rk_trait momentum_trait = {
    "$momentum",
    "Metres a second from pushes and from falling. A body at rest has none.",
    RK_FIELDS(momentum_fields),
    .stream = RK_STREAM_OWNER,
    .saved = true,
    .of_room = true,
    .predicted = true,
    .verbs = "push",
    .watch = wake};

static const rk_shape no_fields[] = {{0}};
static const rk_trait grounded_trait = {
    "$grounded", "Where there is gravity: the body stands on the ground, or on an obstacle.",
    RK_FIELDS(no_fields), .predicted = true, .verbs = "moveBody and push"};

static rk_vector momentum_of(const rk_entity *body) {
  const rk_component *own = rk_get(body, &momentum_trait);
  return own ? (rk_vector){own->fields[RK_X].number, own->fields[RK_Y].number,
                           own->fields[RK_Z].number}
             : (rk_vector){0};
}

void rk_momentum_clear(rk_world *world, rk_entity *body) {
  if (rk_get(body, &momentum_trait)) rk_detach(world, body, &momentum_trait);
}

static void set_momentum(rk_world *world, rk_entity *body, rk_vector speed) {
  if (rk_vector_length(speed) < 1e-9) {
    rk_momentum_clear(world, body);
    return;
  }
  speed = rk_vector_cut(speed, SPEED_MAX);
  rk_component *own = rk_attach(world, body, &momentum_trait);
  /* Adding 0 turns -0, which the wire would lose, into 0. */
  rk_write(world, own, RK_X, rk_number(speed.x + 0.0));
  rk_write(world, own, RK_Y, rk_number(speed.y + 0.0));
  rk_write(world, own, RK_Z, rk_number(speed.z + 0.0));
}

/* Returns whether the body stands on something. */
static bool update_grounded(rk_world *world, rk_entity *body, double speed_up) {
  bool grounded = rk_space_of(world)->gravity > 0 && speed_up <= 0 &&
                  rk_position_of(body).y == rk_floor_under(world, body);
  if (grounded == (rk_get(body, &grounded_trait) != NULL)) return grounded;
  if (grounded)
    rk_attach(world, body, &grounded_trait);
  else
    rk_detach(world, body, &grounded_trait);
  return grounded;
}

/* The steps are those of the exact curves, so a jump is as high and a push goes as far at any tick
 * rate. Returns whether the body may move in the next tick. */
static bool drift(rk_world *world, rk_entity *body) {
  if (rk_world_predicting(world) && !body->personal) return false;
  const rk_space_settings *space = rk_space_of(world);
  rk_vector speed = momentum_of(body);
  if (space->gravity == 0 && !rk_get(body, &momentum_trait)) return false;
  double seconds = rk_world_delta_seconds(world), before = rk_length(rk_flat(speed));
  double after = fmax(before - space->drag * seconds, 0);
  double metres = before == 0 ? 0
                  : after > 0 ? (before + after) / 2 * seconds
                              : before * before / (2 * space->drag);
  double up = space->gravity > 0 ? speed.y - space->gravity * seconds : 0;
  rk_vector step = rk_vector_along((rk_vector){0}, speed, before > 0 ? metres / before : 0);
  step.y = space->gravity > 0 ? (speed.y + up) / 2 * seconds : 0;
  step = rk_vector_cut(step, RK_MOVE_METRES_MAX);
  rk_vector moved = rk_displace_body(world, body, step);

  /* What an obstacle stopped is lost, or a knock-back would hold the body against the wall. */
  bool slid = rk_distance(rk_flat(moved), rk_flat(step)) > 1e-7;
  rk_spot way = rk_flat(slid ? moved : step);
  double scale = after > 0 ? after / fmax(rk_length(rk_flat(step)), rk_length(way)) : 0;
  if (!isfinite(scale)) scale = 0;
  if (fabs(moved.y - step.y) > 1e-7 || update_grounded(world, body, up)) up = 0;
  bool grounded = update_grounded(world, body, up);
  set_momentum(world, body, (rk_vector){way.x * scale, up, way.z * scale});

  /* One that stands on an obstacle stays awake, since the obstacle may move or go. */
  return rk_get(body, &momentum_trait) ||
         (space->gravity > 0 && !(grounded && rk_position_of(body).y == 0));
}

void rk_drift_bodies(rk_world *world) {
  rk_active_set *drifting = rk_drifting_bodies(world);
  if (drifting->ids.count || rk_world_predicting(world))
    rk_active_visit(drifting, world, &rk_velocity_trait, drift);
}

/* Makes a body of the call's entity. It gives NULL for one that a page does not guess at. */
static bool take_body(rk_call *call, rk_entity **body) {
  rk_entity *entity = call->entities[0];
  if (!rk_get(entity, &rk_transform_trait))
    return rk_fail(call->error, "a \"%s\" has no transform, so it cannot move.", entity->kind.text);
  *body = rk_world_predicting(call->world) && !entity->personal ? NULL : entity;
  if (*body) rk_attach(call->world, entity, &rk_velocity_trait);
  return true;
}

static bool move_body(rk_call *call) {
  rk_entity *body = NULL;
  if (!take_body(call, &body)) return false;
  if (!body) return true;
  rk_displace_body(call->world, body, rk_vector_of(call->args[1]));
  update_grounded(call->world, body, momentum_of(body).y);
  return true;
}

static bool push(rk_call *call) {
  rk_entity *body = NULL;
  if (!take_body(call, &body)) return false;
  if (!body) return true;
  rk_vector speed = rk_vector_along(momentum_of(body), rk_vector_of(call->args[1]), 1);
  if (rk_space_of(call->world)->gravity == 0) speed.y = 0;
  set_momentum(call->world, body, speed);
  update_grounded(call->world, body, speed.y);
  return true;
}

const rk_mechanic rk_momentum_mechanic = {
    .name = "momentum",
    .traits = (const rk_trait *const[]){&momentum_trait, &grounded_trait, NULL},
    .verbs = (const rk_verb[]){
        {"moveBody", move_body, "Moves an entity by so many metres now, sliding along obstacles.",
         RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true},
                    {"step", RK_LIKE(rk_vector_shape), .required = true}),
         .flags = RK_VERB_PREDICTED},
        {"push", push, "Adds metres a second to an entity's momentum. A jump is a push upwards.",
         RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true},
                    {"speed", RK_LIKE(rk_vector_shape), .required = true}),
         .flags = RK_VERB_PREDICTED},
        {0}}};
