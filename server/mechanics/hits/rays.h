/* What lies along a line or near a point, now or as a player's page showed it. */
#pragma once

#include "mechanics/hits/history.h"

typedef struct rk_ray {
  rk_vector from, to;
  double radius;
  rk_past past;        /* Its viewer is never hit. */
  rk_entity *sender;   /* It meets only what this may, by matches and scopes. May be NULL. */
  rk_value targets;    /* A checked filter of what it hits besides obstacles, or nil for bodies. */
  bool obstacles_only; /* `targets` is not read. */
  bool hits_from_within; /* Otherwise it passes out of whatever it starts in. */
} rk_ray;

typedef struct rk_ray_hit {
  rk_entity *entity; /* NULL where the way is clear. */
  double share;      /* Of the way. */
  rk_vector point;   /* On the entity. */
} rk_ray_hit;

/* Returns the first hit. Of two at one place, that is the one with the lower id. */
rk_ray_hit rk_ray_cast(rk_world *world, const rk_ray *ray);

/* The middle of a body that stands where the entity does. */
rk_vector rk_middle_of(const rk_entity *entity);

extern const rk_mechanic rk_rays_mechanic;
