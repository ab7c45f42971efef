/* Coins: whole numbers from 0 to 2^53 - 1, which only two verbs and letters change. */
#pragma once

#include "world/world.h"

/* The coins in a saved entity, or a negative number where they are damaged. */
double rk_saved_coins(rk_value saved_entity);

/* Adds coins, with a wallet if need be, or for a negative change takes them: all, or it fails. */
bool rk_wallet_change(rk_world *world, rk_entity *holder, double change, rk_error *error);

extern const rk_shape rk_coins_shape;
extern const rk_mechanic rk_wallet_mechanic;
