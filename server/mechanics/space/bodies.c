/* The one movement of a body, for characters and walkers, in the room and on the page. */
#include "mechanics/reach/reach.h"
#include "mechanics/space/space.h"

/* A fast body moves in pieces shorter than its radius, so that it cannot jump a thin wall. */
#define PIECE_METRES_MAX 0.25
enum { PIECES_MAX = 4096, PUSH_PASSES_MAX = 4 };

bool rk_ground_meets(rk_world *world, const rk_entity *ground, rk_entity *body) {
  return !body || rk_reaches(world, ground, body);
}

/* Returns whether the spot ended clear of every obstacle. */
static bool push_out(rk_world *world, rk_entity *self, rk_spot *spot) {
  for (int pass = 0; pass < PUSH_PASSES_MAX; pass++) {
    const rk_grid *near = rk_areas_near(world, &rk_obstacle_trait, *spot, RK_BODY_RADIUS);
    bool pushed = false;
    for (size_t i = 0; i < near->found.count; i++) {
      const rk_grid_item *item = near->found.items[i];
      if (item->entity != self && rk_ground_meets(world, item->entity, self))
        pushed |= rk_area_push_out(&item->area, spot, RK_BODY_RADIUS);
    }
    if (!pushed) return true;
  }
  return false;
}

rk_spot rk_clear_of_obstacles(rk_world *world, rk_entity *self, rk_spot spot) {
  push_out(world, self, &spot);
  return spot;
}

/* One that was put outside the bounds can walk back in, and no farther out. */
static rk_spot keep_within(const rk_bounds *bounds, rk_spot from, rk_spot to) {
  if (to.x > bounds->low.x && to.x < bounds->high.x && to.z > bounds->low.z &&
      to.z < bounds->high.z)
    return to;
  return (rk_spot){rk_clamp(to.x, fmin(bounds->low.x, from.x), fmax(bounds->high.x, from.x)),
                   rk_clamp(to.z, fmin(bounds->low.z, from.z), fmax(bounds->high.z, from.z))};
}

static bool same(rk_spot a, rk_spot b) { return a.x == b.x && a.z == b.z; }

static rk_spot slide(rk_world *world, rk_entity *body, rk_spot at, rk_spot step) {
  rk_bounds bounds = rk_walkable_bounds(world);
  if (rk_count_with(world, &rk_obstacle_trait) == 0)
    return keep_within(&bounds, at, rk_spot_along(at, step, 1));
  int pieces = (int)fmin(ceil(rk_length(step) / PIECE_METRES_MAX), PIECES_MAX);
  for (int i = 0; i < pieces; i++) {
    rk_spot next = keep_within(&bounds, at, rk_spot_along(at, step, 1.0 / pieces));
    bool clear = push_out(world, body, &next);
    rk_spot inside = keep_within(&bounds, at, next);
    /* A body in the clear does not wedge itself into a gap too narrow for it. */
    if (!(clear && same(inside, next)) && same(rk_clear_of_obstacles(world, body, at), at)) break;
    at = inside;
  }
  return at;
}

void rk_move_body(rk_world *world, rk_entity *body, rk_spot velocity) {
  rk_component *motion = rk_attach(world, body, &rk_velocity_trait);
  bool turned =
      !same(velocity, (rk_spot){motion->fields[RK_X].number, motion->fields[RK_Z].number});
  if (turned) {
    /* Adding 0 turns -0 into 0. */
    rk_write(world, motion, RK_X, rk_number(velocity.x + 0.0));
    rk_write(world, motion, RK_Z, rk_number(velocity.z + 0.0));
  }
  if (velocity.x == 0 && velocity.z == 0) return;
  rk_component *transform = rk_attach(world, body, &rk_transform_trait);
  rk_spot step = rk_spot_along((rk_spot){0, 0}, velocity, rk_world_delta_seconds(world));
  rk_spot at = slide(world, body, rk_spot_of(body), step);
  double yaw = turned ? rk_yaw_of(velocity) + 0.0 : 0;
  rk_step_to(world, transform, at, turned ? &yaw : NULL);
}
