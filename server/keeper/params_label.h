/* A room's params as a lease keeps them: for each param a word, which is the msgpack of its name
 * and value in hex, with a space on either side. The store then filters by any of them with LIKE,
 * and needs to know nothing of values. */
#pragma once

#include "base/value.h"

/* The caller frees these two. The pattern matches every label that has those params. */
char *rk_params_label(rk_value params);
char *rk_params_pattern(rk_value params);

/* Returns the params, without any that cannot be read. */
rk_value rk_params_of_label(const char *label);
