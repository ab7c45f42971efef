/* What a player is holding and pressing, kept on her character where systems read it. */
#pragma once

#include "mechanics/space/geometry.h"
#include "world/world.h"

typedef struct rk_input {
  const char *name;
  bool press; /* True for the one tick of each press; otherwise held. */
  bool aim;   /* It is held as a direction. */
} rk_input;

/* The game's own inputs, in the byte order of their names; NULL past the last. */
const rk_input *rk_input_at(const rk_game *game, size_t index);

/* The index of the input with that name, or fails naming the nearest. */
bool rk_input_find(const rk_game *game, const char *name, size_t *index, rk_error *error);

/* Both must be finite. A longer move than 1 is shortened to it. */
void rk_input_move(rk_world *world, rk_entity *character, double x, double y);

/* A held input takes false, true or a finite number. An aim takes false or a finite [x, y]. */
bool rk_input_takes(const rk_input *input, rk_value value);

/* It stays until it is changed. A longer aim than 1 is shortened to it. */
void rk_input_hold(rk_world *world, rk_entity *character, size_t index, rk_value value);

/* It shows in the tick that is running, or between ticks in the next. */
void rk_input_press(rk_world *world, rk_entity *character, size_t index);

/* What the player is holding on `move`, as a step on the ground of length 1 at most. */
rk_spot rk_input_heading(const rk_entity *character);

/* Lets go of everything. */
void rk_input_clear(rk_world *world, rk_entity *character);

extern const rk_mechanic rk_inputs_mechanic;
