/* The keeper's traffic with the store: results to whoever asked, the renewal of every lease in one
 * request, and the judgement of whether the store is well. */
#pragma once

#include "keeper/registry.h"

void rk_leases_run(rk_keeper *keeper);
uint64_t rk_leases_wake_us(const rk_keeper *keeper);

/* Takes the result, and leaves it zeroed. */
void rk_leases_hear(rk_keeper *keeper, rk_store_result *result);
