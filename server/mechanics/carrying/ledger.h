/* The custody ledger: for each kind, what was made less what was consumed is what is held. Goods
 * that are kept aside or shelved are held too. A good that leaves the room, in a satchel or a
 * letter, counts as consumed, and one that enters it as made. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_ledger_trait;

void rk_ledger_made(rk_world *world, rk_value goods);
void rk_ledger_consumed(rk_world *world, rk_value goods);

bool rk_ledger_audit(rk_world *world, rk_error *error);

/* Returns a list of the kinds of which goods are held and that the game does not install. */
rk_value rk_ledger_unknown_kinds(rk_world *world);

/* The names of the traits that hold goods, and of their fields that do. NULL ends each. */
extern const char *const rk_holder_trait_names[];
extern const char *const rk_goods_field_names[];

/* Adds up a list of goods by kind. It fails for anything else, which only a save can hold. */
bool rk_goods_tally(rk_value *counts, rk_value goods);
