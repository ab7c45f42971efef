/* Finds the saved rooms that may be past their `keepSeconds`, a page of the store at a time, and
 * claims each. The room then judges its own record, and deletes it by a checkpoint, so an expiry is
 * fenced as every write is. */
#pragma once

#include "keeper/registry.h"

void rk_expiry_run(rk_keeper *keeper);
uint64_t rk_expiry_wake_us(const rk_keeper *keeper);
void rk_expiry_answer(rk_keeper *keeper, const rk_store_result *result);
