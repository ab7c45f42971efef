/* The custody ledger: for each kind, what was made less what was consumed is what is held. Goods
 * that are kept aside or shelved are held too. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_ledger_trait;

/* What all of a room's goods may take up in its record, wherever they are. It is met where goods
 * are made, so that moving and returning them can never fail. */
enum { RK_GOODS_BYTES_MAX = 96 * 1024 * 1024 };

/* Fails, and writes nothing, where the goods would take the room past RK_GOODS_BYTES_MAX. */
bool rk_ledger_made(rk_world *world, rk_value goods, rk_error *error);
void rk_ledger_consumed(rk_world *world, rk_value goods);

/* For goods that were given other data. It fails as rk_ledger_made does, unless they shrank. */
bool rk_ledger_restamped(rk_world *world, rk_value before, rk_value after, rk_error *error);

/* Weighs the goods of a restored world, which may be past the limit. */
void rk_ledger_reweigh(rk_world *world);

bool rk_ledger_audit(rk_world *world, rk_error *error);

/* Returns a list of the kinds of which goods are held and that the game does not install. */
rk_value rk_ledger_unknown_kinds(rk_world *world);

/* The names of the traits that hold goods, and of their fields that do. NULL ends each. */
extern const char *const rk_holder_trait_names[];
extern const char *const rk_goods_field_names[];
