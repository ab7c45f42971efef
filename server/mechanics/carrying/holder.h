/* A holder keeps goods in the order they came: a carrier's stack, a store, a player's satchel,
 * or the world's recovery. It is the component of one of four traits with the same first fields.
 *
 * These writes leave the ledger alone. Whoever takes goods out of a holder puts them in another,
 * or tells the ledger that they were consumed, before the transaction ends. A satchel is the
 * exception: it is saved with its player, so its writes book each good out of the room or in. */
#pragma once

#include "mechanics/active/active.h"
#include "mechanics/carrying/kinds.h"

typedef rk_component rk_holder;

extern const rk_trait rk_carrier_trait, rk_store_trait, rk_recovery_trait, rk_satchel_trait;

enum {
  RK_ITEMS,
  RK_ASIDE, /* Goods of kinds that the game does not install today. Play never sees them. */
  RK_CAPACITY,
  RK_COUNT_SHOWN,          /* Of a store or recovery, whose items pages see only the first of. */
  RK_MIX = RK_COUNT_SHOWN, /* Of a carrier. */
  RK_PLACEMENT,
  RK_STRAP = RK_PLACEMENT /* Of a satchel. */
};

/* A satchel's goods lie on the character, which is a carrier already. So scripts name the satchel
 * by another entity, its strap, whose one field is the character. A strap holds no state. */
extern const rk_trait rk_strap_trait;

/* The value's goods come into the room from a satchel, or go out of it into one. */
extern const rk_signal rk_goods_enter, rk_goods_leave;

/* On a holder whose oldest goods are on their way to recovery, and out of trade. */
extern const rk_trait rk_returning_trait;
enum { RK_RETURNING_COUNT, RK_RETURNING_TICK };

typedef struct rk_carrying_cache {
  bool audited; /* Nothing that the ledger's audit reads has changed since it last passed. */
  /* What is held, by kind, once it has been counted. It follows the lists themselves, and not what
   * the verbs tell the ledger, so the audit compares two independent counts and walks no goods. */
  bool counted;
  rk_value held, shelved; /* `held` includes `shelved`, which is as of `shelf_revision`. */
  uint64_t shelf_revision;
  rk_active_set carriers; /* Those that may have dealings with a station. */
} rk_carrying_cache;

rk_active_set *rk_active_carriers(const rk_world *world);

/* The entity's own holder, or NULL. */
rk_holder *rk_own_holder(const rk_entity *entity);

/* The same, but the world and a recovery station give recovery, and a strap its satchel. */
rk_holder *rk_holder_of(rk_world *world, rk_entity *entity);
rk_holder *rk_recovery(rk_world *world);

static inline bool rk_is_carrier(const rk_holder *holder) {
  return holder->trait == &rk_carrier_trait;
}
static inline bool rk_is_satchel(const rk_holder *holder) {
  return holder->trait == &rk_satchel_trait;
}

/* The id by which scripts name the holder. */
static inline rk_id rk_holder_id(const rk_holder *holder) {
  return rk_is_satchel(holder) ? holder->fields[RK_STRAP].entity : holder->entity->id;
}

static inline size_t rk_holder_count(const rk_holder *holder) {
  return rk_list_count(holder->fields[RK_ITEMS]);
}

/* How many more fit. */
size_t rk_holder_room(const rk_holder *holder);

/* The goods that can be traded, and where the nth to go lies: a stack gives from its top, and a
 * store its oldest. */
size_t rk_holder_offered(const rk_holder *holder);
size_t rk_holder_place(const rk_holder *holder, size_t nth);

/* The kind that a one-kind carrier is bound to, given that `first` would land before any other.
 * Nil where it takes any. */
rk_value rk_holder_bound_kind(const rk_holder *holder, rk_value first);

void rk_holder_put(rk_world *world, rk_holder *holder, rk_value goods);

/* Takes out the goods at those places, which are in the order of rk_holder_place. */
void rk_holder_take(rk_world *world, rk_holder *holder, const size_t *places, size_t count);

/* Sends its oldest goods to recovery. */
void rk_holder_return(rk_world *world, rk_holder *holder, size_t count);

/* Sends all its goods to recovery, with those kept aside, and announces that. NULL is no holder. */
void rk_holder_return_all(rk_world *world, rk_holder *holder);

/* Emits `cargo.returned` for what recovery has gained from one holder since it held `before`. */
void rk_recovery_announce(rk_world *world, rk_id holder, size_t before);

/* Adds goods that were out of play: each to the holder's items, or if its kind is not installed to
 * what the holder keeps aside. */
void rk_holder_receive(rk_world *world, rk_holder *holder, rk_value goods);

/* Empties RK_ITEMS or RK_ASIDE, and returns the goods to the caller. */
rk_value rk_holder_take_field(rk_world *world, rk_holder *holder, size_t field);

/* Writes the count that pages are shown, after a restore has set the items. */
void rk_holder_recount(rk_world *world, rk_holder *holder);

/* Makes the entity a carrier or a store, or changes one's settings, from checked fields. */
bool rk_make_carrier(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error);
bool rk_make_store(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error);
