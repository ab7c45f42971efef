/* The rate at which one address, or one player, may make rooms. Each has an allowance that holds a
 * minute's rooms, and fills evenly. */
#pragma once

#include "keeper/registry.h"

/* `origin` is a hash of the address or of the player. 0 is spared the limit. Returns false, and
 * spends nothing, where none is left. */
bool rk_allowance_spend(rk_keeper *keeper, uint64_t origin);
void rk_allowance_refund(rk_keeper *keeper, uint64_t origin);
