/* The custody ledger: for each kind, what was made less what was consumed is what is held. Goods
 * that are kept aside or shelved are held too. */
#pragma once

#include "world/world.h"

extern const rk_trait rk_ledger_trait;

typedef struct rk_ledger_cache {
  bool audited; /* Nothing that the audit reads has changed since it last passed. */
} rk_ledger_cache;

void rk_ledger_made(rk_world *world, rk_value goods);
void rk_ledger_consumed(rk_world *world, rk_value goods);

/* The `watch` of each trait that holds goods. */
void rk_ledger_watch(rk_world *world, rk_entity *entity);
bool rk_ledger_audit(rk_world *world, rk_error *error);

/* The first kind of which goods are held and that the game does not install, or nil. */
rk_value rk_ledger_unknown_kind(rk_world *world);

/* The names of the traits that hold goods, and of their fields that do. NULL ends each. */
extern const char *const rk_holder_trait_names[];
extern const char *const rk_goods_field_names[];
