/* An agenda is a list field of things that fall due, soonest first, and in the order added among
 * equals. Each item is a map whose "due" is a tick. Being a field, it is undone and saved. */
#pragma once

#include "world/world.h"

/* Sets the item's "due", and takes it. */
void rk_agenda_add(rk_world *world, rk_component *owner, size_t field, uint64_t due_tick,
                   rk_value taken_item);

/* Whether there is an item at that index, and its time has come. */
bool rk_agenda_is_due(const rk_world *world, const rk_component *owner, size_t field, size_t index);

/* Removes the item, and gives it to the caller. */
rk_value rk_agenda_take(rk_world *world, rk_component *owner, size_t field, size_t index);

/* Multiplies each due tick, for a game whose tick rate has changed. */
void rk_agenda_rescale(rk_world *world, rk_component *owner, size_t field, double ratio);

/* A tick, as a member of an item's shape or a field. */
extern const rk_shape rk_tick_shape;
