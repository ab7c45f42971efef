/* What the store's records hold. A room's is rk_engine_save's value as it stands. A player's is
 * `{character, commands}`: the engine's record, and which of her commands have run. */
#pragma once

#include "base/value.h"

/* rk_character_save's part of a player's record. */
static inline rk_value rk_player_record_character(rk_value record) {
  return rk_map_get(record, "character");
}
