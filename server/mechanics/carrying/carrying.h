/* Carrying: goods that carriers stack, stations trade and the world never loses.
 *
 * kinds.c reads the game's kinds, holder.c keeps lists of goods, transfer.c moves them through the
 * game's hooks, stations.c sets transfers off, custody.c sends goods to recovery when their holder
 * goes, and ledger.c proves that none was lost on the way. */
#pragma once

#include "world/world.h"

/* Audits the ledger of a room's save, without its game. `held`, where given, gets each kind's
 * count. `entities` is a list of every saved entity: the world, its shelf and characters too. */
bool rk_carrying_verify(rk_value saved_world, rk_value entities, rk_value *held, rk_error *error);

/* Makes the next audit count every good afresh. */
void rk_carrying_recount(rk_world *world);

extern const rk_mechanic rk_carrying_mechanic, rk_stations_mechanic;
