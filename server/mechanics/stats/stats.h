/* A stat is a named number: (base + flats) x (1 + percents) x each (1 + more). */
#pragma once

#include "world/world.h"

/* The entity's stat. Where it has no base for it, `fallback` stands in. */
double rk_stat_read(const rk_entity *entity, rk_value name, double fallback);

/* The same for "moveSpeed" of a living entity, remembered until its stats change. */
double rk_stat_move_speed(rk_world *world, const rk_entity *entity, double fallback);

/* Sets the base that game.json gives. One that play has set stands. */
void rk_stat_give(rk_world *world, rk_entity *entity, rk_value name, double base);
bool rk_stat_has_base(const rk_entity *entity, rk_value name);

/* Some stat of the entity may have changed. */
extern const rk_signal rk_stats_changed;

extern const rk_mechanic rk_stats_mechanic;
