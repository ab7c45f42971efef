/* Where an entry puts its entity. A point in a zone, or beside an anchor, is worked out once and
 * then saved, so a restart moves nothing. It is worked out again only when the game has moved the
 * entry, and play has not moved the entity. */
#pragma once

#include "mechanics/spawning/config.h"

extern const rk_trait rk_placed_trait;

/* An [x, y, z], or nil where the zone or the anchor is missing. */
rk_value rk_place_work_out(rk_world *world, rk_value at);

/* Whether the place's zone or anchor is missing now, and may come back. */
bool rk_place_is_awaited(rk_world *world, rk_value at);

/* Notes that the entity stands where its entry put it. */
void rk_place_note(rk_world *world, rk_entity *entity, const rk_authored *authored);

/* Moves a restored entity that play never moved, if the game has moved its entry. */
void rk_place_follow(rk_world *world, rk_entity *entity, const rk_authored *authored);
