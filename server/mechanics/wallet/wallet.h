/* Coins: whole numbers from 0 to 2^53 - 1, which only two verbs change. */
#pragma once

#include "world/world.h"

/* The coins in a saved entity, or a negative number where they are damaged. */
double rk_saved_coins(rk_value saved_entity);

extern const rk_mechanic rk_wallet_mechanic;
