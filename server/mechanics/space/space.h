/* Where entities are, and what stands in a body's way. */
#pragma once

#include "mechanics/active/active.h"
#include "mechanics/space/grid.h"

#define RK_BODY_RADIUS 0.35
#define RK_BODY_HEIGHT 1.8

/* game.json's `space`. Without gravity the world is flat: nothing falls, and no height counts. */
typedef struct rk_space_settings {
  double gravity, drag;
} rk_space_settings;

const rk_space_settings *rk_space_of(const rk_world *world);

extern const rk_trait rk_transform_trait;
enum { RK_X, RK_Y, RK_Z, RK_YAW, RK_TELEPORTS };

extern const rk_trait rk_velocity_trait; /* RK_X, RK_Y, RK_Z */
extern const rk_trait rk_obstacle_trait;
extern const rk_trait rk_nav_cost_trait;
enum { RK_AREA_SIZE, RK_AREA_RADIUS, RK_AREA_COST, RK_AREA_HEIGHT = RK_AREA_COST };

/* The origin, for an entity with no transform. */
static inline rk_spot rk_spot_of(const rk_entity *entity) {
  const rk_component *at = rk_get(entity, &rk_transform_trait);
  return at ? (rk_spot){at->fields[RK_X].number, at->fields[RK_Z].number} : (rk_spot){0, 0};
}

static inline rk_vector rk_position_of(const rk_entity *entity) {
  const rk_component *at = rk_get(entity, &rk_transform_trait);
  return at ? (rk_vector){at->fields[RK_X].number, at->fields[RK_Y].number, at->fields[RK_Z].number}
            : (rk_vector){0};
}

/* Along the ground or, where there is gravity, through the air. */
double rk_reach_distance(const rk_world *world, rk_vector from, rk_vector to);

/* Inclusive, as rk_within is. */
static inline bool rk_in_reach(const rk_world *world, const rk_entity *a, const rk_entity *b,
                               double metres) {
  return rk_reach_distance(world, rk_position_of(a), rk_position_of(b)) <= metres + 1e-9;
}

static inline bool rk_is_moving(const rk_entity *entity) {
  const rk_component *velocity = rk_get(entity, &rk_velocity_trait);
  return velocity && (velocity->fields[RK_X].number != 0 || velocity->fields[RK_Z].number != 0);
}

/* Of an [x, y, z] list. */
static inline rk_spot rk_spot_of_point(rk_value point) {
  return (rk_spot){rk_number_or(rk_list_at(point, 0), 0), rk_number_or(rk_list_at(point, 2), 0)};
}

/* [x, y, z], or a map of any of the three. */
extern const rk_shape rk_vector_shape;
rk_vector rk_vector_of(rk_value checked);

/* Gives the caller [x, y, z]. */
rk_value rk_point_of(rk_vector vector);

/* A point, or an entity. */
extern const rk_shape rk_place_shape;

/* Puts the entity at an [x, y, z] point. Pages do not glide it there. */
void rk_teleport(rk_world *world, rk_entity *entity, rk_value point);

/* Writes where a body has got to and, unless it is NULL, its yaw. */
void rk_step_to(rk_world *world, rk_component *transform, rk_spot at, const double *yaw);

/* One tick of a body's motion: it takes the velocity, faces along it, slides along obstacles and
 * stays within the scene's bounds. */
void rk_move_body(rk_world *world, rk_entity *body, rk_spot velocity);

/* Moves a body by a step, which is cut to RK_MOVE_METRES_MAX. It slides along obstacles, and stops
 * at what is under or over it. Returns how far it came. */
#define RK_MOVE_METRES_MAX 1000.0
rk_vector rk_displace_body(rk_world *world, rk_entity *body, rk_vector step);

/* The height of what is under the body: the top of an obstacle, or the ground at 0. */
double rk_floor_under(rk_world *world, rk_entity *body);

/* The bodies that may be falling, or moving from a push. Where there is gravity, a change to a
 * body's place wakes it here. */
rk_active_set *rk_drifting_bodies(const rk_world *world);

/* The characters that may be moving. A change to a character's velocity wakes it here. */
rk_active_set *rk_steered_bodies(const rk_world *world);

/* Whether an obstacle or costly ground is there for the body, by matches and scopes, and at the
 * body's height. All of it is there for NULL. */
bool rk_ground_meets(rk_world *world, const rk_entity *ground, rk_entity *body);

/* The nearest spot where a body touches no obstacle. `self`, which may be NULL, is none. */
rk_spot rk_clear_of_obstacles(rk_world *world, rk_entity *self, rk_spot spot);

/* Where a body's centre may be. */
typedef struct rk_bounds {
  rk_spot low, high;
} rk_bounds;

rk_bounds rk_walkable_bounds(rk_world *world);

/* The obstacles, or the costly ground, that may come within `radius` of the spot. The result is
 * the grid's `found`, until the next call for that trait. */
const rk_grid *rk_areas_near(rk_world *world, const rk_trait *trait, rk_spot spot, double radius);

/* The same for every entity that has a transform. */
const rk_grid *rk_entities_near(rk_world *world, rk_spot spot, double radius);

/* The entity's obstacle, if it has one. */
bool rk_obstacle_area(const rk_entity *entity, rk_area *area);

/* The heights between which an obstacle stands. They are infinite unless it has a height and there
 * is gravity. */
typedef struct rk_levels {
  double bottom, top;
} rk_levels;

rk_levels rk_obstacle_levels(const rk_world *world, const rk_entity *obstacle);

/* Has the function called from now on as part of the transform's `watch`, and under its rules. */
typedef void rk_move_follower(rk_world *world, rk_entity *entity);
void rk_follow_moves(rk_world *world, rk_move_follower *follower);

typedef struct rk_ranked {
  double distance;
  rk_entity *entity;
} rk_ranked;

/* Sorts by distance and then by id. The second also returns the entities, as a list. */
void rk_rank(rk_ranked *items, size_t count);
rk_value rk_ranked_list(rk_ranked *items, size_t count);

extern const rk_mechanic rk_space_mechanic;
