/* The one movement of a body, for characters and walkers, in the room and on the page. */
#include "mechanics/reach/reach.h"
#include "mechanics/space/space.h"

/* A fast body moves in pieces shorter than its radius, so that it cannot jump a thin wall. */
#define PIECE_METRES_MAX 0.25
enum { PIECES_MAX = 4096, PUSH_PASSES_MAX = 4 };

/* So that a body that stands on one obstacle can walk onto the next, of the same height on paper.
 */
#define LEVEL_SLACK_METRES 1e-6

static bool is_level_with(const rk_world *world, const rk_entity *obstacle, double feet) {
  rk_levels levels = rk_obstacle_levels(world, obstacle);
  return feet < levels.top - LEVEL_SLACK_METRES &&
         feet + RK_BODY_HEIGHT > levels.bottom + LEVEL_SLACK_METRES;
}

bool rk_ground_meets(rk_world *world, const rk_entity *ground, rk_entity *body) {
  return !body ||
         (rk_reaches(world, ground, body) && is_level_with(world, ground, rk_position_of(body).y));
}

/* Returns whether the spot ended clear of every obstacle, for a body whose feet are so high. */
static bool push_out(rk_world *world, rk_entity *self, rk_spot *spot, double feet) {
  for (int pass = 0; pass < PUSH_PASSES_MAX; pass++) {
    const rk_grid *near = rk_areas_near(world, &rk_obstacle_trait, *spot, RK_BODY_RADIUS);
    bool pushed = false;
    for (size_t i = 0; i < near->found.count; i++) {
      const rk_grid_item *item = near->found.items[i];
      if (!self || (item->entity != self && rk_reaches(world, item->entity, self) &&
                    is_level_with(world, item->entity, feet)))
        pushed |= rk_area_push_out(&item->area, spot, RK_BODY_RADIUS);
    }
    if (!pushed) return true;
  }
  return false;
}

static rk_spot cleared(rk_world *world, rk_entity *self, rk_spot spot, double feet) {
  push_out(world, self, &spot, feet);
  return spot;
}

rk_spot rk_clear_of_obstacles(rk_world *world, rk_entity *self, rk_spot spot) {
  return cleared(world, self, spot, self ? rk_position_of(self).y : 0);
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

static rk_spot slide(rk_world *world, rk_entity *body, rk_spot at, rk_spot step, double feet) {
  rk_bounds bounds = rk_walkable_bounds(world);
  if (rk_count_with(world, &rk_obstacle_trait) == 0)
    return keep_within(&bounds, at, rk_spot_along(at, step, 1));
  int pieces = (int)fmin(ceil(rk_length(step) / PIECE_METRES_MAX), PIECES_MAX);
  for (int i = 0; i < pieces; i++) {
    rk_spot next = keep_within(&bounds, at, rk_spot_along(at, step, 1.0 / pieces));
    bool clear = push_out(world, body, &next, feet);
    rk_spot inside = keep_within(&bounds, at, next);
    /* A body in the clear does not wedge itself into a gap too narrow for it. */
    if (!(clear && same(inside, next)) && same(cleared(world, body, at, feet), at)) break;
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
  rk_spot at = slide(world, body, rk_spot_of(body), step, transform->fields[RK_Y].number);
  double yaw = turned ? rk_yaw_of(velocity) + 0.0 : 0;
  rk_step_to(world, transform, at, turned ? &yaw : NULL);
}

/* The lowest and the highest that a body's feet can go from where they are, straight down or up. */
static rk_levels headroom(rk_world *world, rk_entity *body, rk_vector at) {
  rk_levels room = {-RK_COORDINATE_METRES_MAX, RK_COORDINATE_METRES_MAX};
  if (rk_space_of(world)->gravity == 0) return room;
  room.bottom = 0;
  const rk_grid *near = rk_areas_near(world, &rk_obstacle_trait, rk_flat(at), RK_BODY_RADIUS);
  for (size_t i = 0; i < near->found.count; i++) {
    const rk_grid_item *item = near->found.items[i];
    rk_spot probe = rk_flat(at);
    if (item->entity == body || !rk_reaches(world, item->entity, body) ||
        !rk_area_push_out(&item->area, &probe, RK_BODY_RADIUS))
      continue;
    rk_levels levels = rk_obstacle_levels(world, item->entity);
    if (levels.top - LEVEL_SLACK_METRES <= at.y)
      room.bottom = fmax(room.bottom, levels.top);
    else if (levels.bottom + LEVEL_SLACK_METRES >= at.y + RK_BODY_HEIGHT)
      room.top = fmin(room.top, levels.bottom - RK_BODY_HEIGHT);
  }
  return room;
}

double rk_floor_under(rk_world *world, rk_entity *body) {
  return headroom(world, body, rk_position_of(body)).bottom;
}

rk_vector rk_displace_body(rk_world *world, rk_entity *body, rk_vector step) {
  rk_vector from = rk_position_of(body), at = from;
  step = rk_vector_cut(step, RK_MOVE_METRES_MAX);
  /* A slanting move goes in pieces too, so that it meets each obstacle at the right height. */
  int pieces = step.y == 0 ? 1 : (int)fmax(ceil(rk_length(rk_flat(step)) / PIECE_METRES_MAX), 1);
  rk_vector piece = rk_vector_along((rk_vector){0}, step, 1.0 / pieces);
  for (int i = 0; i < pieces; i++) {
    rk_spot spot = slide(world, body, rk_flat(at), rk_flat(piece), at.y);
    at = (rk_vector){spot.x, at.y, spot.z};
    if (piece.y == 0) continue;
    rk_levels room = headroom(world, body, at);
    at.y = fmax(fmin(at.y + piece.y, room.top), room.bottom);
  }
  rk_component *transform = rk_attach(world, body, &rk_transform_trait);
  if (at.y != from.y) rk_write(world, transform, RK_Y, rk_number(at.y + 0.0));
  if (!same(rk_flat(at), rk_flat(from))) rk_step_to(world, transform, rk_flat(at), NULL);
  return rk_vector_between(from, at);
}
