/* Commands: what a page asks of the game by name, with a payload that game.json describes. */
#pragma once

#include "world/world.h"

typedef struct rk_command {
  const char *name;
  rk_shape payload;
  rk_shape reply; /* Any value, where game.json declares none. */
  bool durable;
} rk_command;

/* NULL past the last, or for an unknown name. */
const rk_command *rk_command_at(const rk_game *game, size_t index);
const rk_command *rk_command_find(const rk_game *game, rk_value name);

/* Checks the payload, fills in its defaults and runs the handler as a transaction. A failure's
 * message is fit for the player: in a deployed room a script's error is only logged. */
bool rk_command_run(rk_world *world, rk_entity *character, rk_value name, rk_value payload,
                    rk_value *reply, rk_error *error);

extern const rk_mechanic rk_commands_mechanic;
