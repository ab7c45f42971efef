/* Resources: amounts that fill and are spent. Each is a trait of its own name, health among them.
 *
 * A resource's maximum and regeneration are stats. The component holds a copy of each,
 * brought up to date by the next tick, so that taking one robe off and putting another on in the
 * same tick costs nothing. */
#pragma once

#include "world/world.h"

enum {
  RK_CURRENT,
  RK_MAXIMUM,
  RK_RESERVED,
  RK_PAUSED_UNTIL,
  RK_RATE,
  RK_REGEN_DELAY /* Health's alone. */
};

typedef struct rk_resource {
  rk_trait trait;
  rk_value name, maximum_stat, regen_stat;
  double maximum, regen, delay_seconds;
  rk_value start; /* "full", "empty" or a number. */
} rk_resource;

/* In the order of game.json; NULL past the last. Health is not among them. */
const rk_resource *rk_resource_at(const rk_game *game, size_t index);
const rk_resource *rk_resource_find(const rk_game *game, rk_value name);

/* Brings the maximum up to date, and `current` under it. */
void rk_resource_refresh(rk_world *world, rk_component *amount);

/* Sets `current`, and has regeneration look at the entity again. A spend also pauses it. */
void rk_resource_write(rk_world *world, rk_component *amount, double current, bool spend);

#define RK_CAST_RESERVATION "ability:cast"

/* A cost: resources' names to amounts. */
extern const rk_shape rk_cost_shape;

/* The first resource of which the entity has too little, or nil. It is borrowed from `cost`. */
rk_value rk_cost_shortfall(const rk_game *game, const rk_entity *entity, rk_value cost);

/* Holds back a cost that the entity can pay, under a key that holds nothing. */
void rk_cost_reserve(rk_world *world, rk_entity *entity, rk_value key, rk_value cost);
void rk_cost_commit(rk_world *world, rk_entity *entity, rk_value key);
void rk_cost_refund(rk_world *world, rk_entity *entity, rk_value key);

/* An entity's health has reached zero, and the tick's deaths have come. */
extern const rk_signal rk_entity_dies;

extern const rk_resource rk_health;
extern const rk_mechanic rk_resources_mechanic, rk_reservations_mechanic, rk_health_mechanic;
