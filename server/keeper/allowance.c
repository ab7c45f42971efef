#include "keeper/allowance.h"

/* NULL where there is no limit. */
static uint64_t *slot_of(rk_keeper *keeper, uint64_t origin) {
  if (!origin || !keeper->host.def.new_rooms_per_minute) return NULL;
  return &keeper->origins[rk_hash(origin ^ keeper->host.def.seed, rk_nil()) % RK_ORIGIN_SLOTS];
}

static uint64_t room_us(const rk_keeper *keeper) {
  return 60 * RK_SECOND / keeper->host.def.new_rooms_per_minute;
}

bool rk_allowance_spend(rk_keeper *keeper, uint64_t origin) {
  uint64_t *full_us = slot_of(keeper, origin), now_us = keeper->host.now_us;
  if (!full_us) return true;
  uint64_t next_us = (*full_us > now_us ? *full_us : now_us) + room_us(keeper);
  if (next_us > now_us + 60 * RK_SECOND) return false;
  *full_us = next_us;
  return true;
}

void rk_allowance_refund(rk_keeper *keeper, uint64_t origin) {
  uint64_t *full_us = slot_of(keeper, origin);
  if (full_us) *full_us -= room_us(keeper);
}
