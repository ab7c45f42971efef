/* What a world has to say to an operator, or to the game's creator. */
#pragma once

#include "world/world_def.h"

void rk_log(rk_world *world, rk_log_level level, const char *format, ...) RK_PRINTF(3, 4);

/* For a creator's mistake that is already in `error`. In development it returns false, so that the
 * verb throws. A deployed room logs it once, and returns true. */
bool rk_forgive(rk_world *world, const rk_error *error);

/* Logs a warning, unless this opening of the world has logged the same words. */
void rk_warn_once(rk_world *world, const char *format, ...) RK_PRINTF(2, 3);
