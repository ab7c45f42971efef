/* Resources: amounts that fill and are spent. Each is a trait of its own name, health among them.
 *
 * A resource's maximum and regeneration are stats. The component holds a copy of each,
 * brought up to date by the next tick, so that taking one robe off and putting another on in the
 * same tick costs nothing. */
#pragma once

#include "mechanics/resources/fields.h"
#include "world/world.h"

typedef struct rk_resource {
  rk_trait trait;
  rk_value name, maximum_stat, regen_stat;
  double maximum, regen, delay_seconds;
  double start; /* Infinite for "full". */
} rk_resource;

/* In the order of game.json; NULL past the last. Health is not among them. */
const rk_resource *rk_resource_at(const rk_game *game, size_t index);
const rk_resource *rk_resource_find(const rk_game *game, rk_value name);

/* Brings the maximum up to date, and `current` under it. */
void rk_resource_refresh(rk_world *world, rk_component *amount);

/* Sets `current`, and has regeneration look at the entity again. A spend also pauses it. */
void rk_resource_write(rk_world *world, rk_component *amount, double current, bool spend);

/* Fails for health, and for a name that the game does not define, unless a deployed room forgives
 * that. Then `resource` is NULL. */
bool rk_resource_named(rk_call *call, rk_value name, const rk_resource **resource);

/* A pause in regeneration goes with a player: these are its trait's `to_dates` and `from_dates`. */
rk_value rk_resource_save_pause(rk_world *world, const rk_component *amount);
void rk_resource_resume_pause(rk_world *world, rk_entity *character, const rk_trait *trait,
                              rk_value date);

/* Cuts a restored pause to today's delay, which also mends one counted at another tick rate. */
void rk_resource_limit_pause(rk_world *world, rk_component *amount);

/* Fills it as at a spawn: health to the full, and the others to `start`. */
void rk_resource_restart(rk_world *world, rk_component *amount);

/* Marks an entity whose health is at zero as dead, for the tick's deaths to announce. */
void rk_health_check_death(rk_world *world, rk_entity *entity, rk_value source);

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
