/* With `carrying.holdSeconds`, a dropped player keeps her stack for a while. The world keeps the
 * list of these holds, so that one still ends on time while a hand-over waits for its player. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_holds_trait;

/* Starts the character's hold, in place of any earlier one. */
void rk_hold_start(rk_world *world, rk_id character, uint64_t ticks);
void rk_hold_cancel(rk_world *world, rk_id character);

/* Cancels the holds of players who are back, and calls `expire` for each whose time is up. */
void rk_holds_tend(rk_world *world, void (*expire)(rk_world *world, rk_id character));
