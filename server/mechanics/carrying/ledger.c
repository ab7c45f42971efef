#include "mechanics/carrying/ledger.h"

#include "mechanics/carrying/carrying.h"
#include "mechanics/carrying/holder.h"
#include "world/agenda.h"
#include "world/state.h"

enum { MADE, CONSUMED };

const char *const rk_holder_trait_names[] = {"carrier", "cargoStore", "$recovery", NULL};
const char *const rk_goods_field_names[] = {"items", "aside", NULL};

static rk_carrying_cache *cache_of(rk_world *world) {
  return rk_world_cache(world, &rk_carrying_mechanic);
}

static void watch_ledger(rk_world *world, rk_entity *self) {
  (void)self;
  cache_of(world)->audited = false;
}

static const rk_shape counts_shape = {.type = RK_SHAPE_TABLE, .item = &rk_tick_shape};
static const rk_shape fields[] = {{"made", RK_LIKE(counts_shape), .fallback = RK_MAP_INIT},
                                  {"consumed", RK_LIKE(counts_shape), .fallback = RK_MAP_INIT},
                                  {0}};
const rk_trait rk_ledger_trait = {"$ledger",     RK_FIELDS(fields), .stream = RK_STREAM_NONE,
                                  .saved = true, .hidden = true,    .watch = watch_ledger};

static void add(rk_value *counts, rk_value kind, double count) {
  rk_map_put(counts, rk_retain(kind),
             rk_number(rk_number_or(rk_map_find(*counts, kind), 0) + count));
}

bool rk_goods_tally(rk_value *counts, rk_value goods) {
  if (!rk_is_nil(goods) && !rk_is_list(goods)) return false;
  for (size_t at = 0, end = 0; at < rk_list_count(goods); at = end) {
    rk_value good = rk_list_at(goods, at), kind = rk_good_name(good);
    if (kind.type != RK_TEXT || !rk_text_is(rk_map_key_at(good, 0), "cargo")) return false;
    for (end = at + 1; end < goods.size; end++) {
      rk_value next = rk_list_at(goods, end);
      if (next.type != RK_MAP || next.size == 0 || next.items != good.items) break;
    }
    add(counts, kind, (double)(end - at));
  }
  return true;
}

static rk_component *ledger_of(rk_world *world) {
  return rk_attach(world, rk_world_entity(world), &rk_ledger_trait);
}

static void record(rk_world *world, size_t field, rk_value goods) {
  rk_value counts = rk_map();
  RK_ASSERT(rk_goods_tally(&counts, goods));
  for (size_t i = 0; i < rk_map_count(counts); i++) {
    rk_component *ledger = ledger_of(world);
    rk_value kind = rk_map_key_at(counts, i);
    double before = rk_number_or(rk_map_find(ledger->fields[field], kind), 0);
    rk_write_key(world, ledger, field, kind, rk_number(before + rk_map_at(counts, i).number));
  }
  rk_release(counts);
}

void rk_ledger_made(rk_world *world, rk_value goods) { record(world, MADE, goods); }
void rk_ledger_consumed(rk_world *world, rk_value goods) { record(world, CONSUMED, goods); }

static bool balances(rk_value made, rk_value consumed, rk_value held, rk_error *error) {
  const rk_value columns[] = {made, consumed, held};
  for (size_t i = 0; i < RK_COUNT(columns); i++) {
    for (size_t j = 0; j < rk_map_count(columns[i]); j++) {
      rk_value kind = rk_map_key_at(columns[i], j);
      double in = rk_number_or(rk_map_find(made, kind), 0),
             out = rk_number_or(rk_map_find(consumed, kind), 0);
      double left = rk_number_or(rk_map_find(held, kind), 0);
      if (in - out != left)
        return rk_fail(
            error,
            "the ledger of \"%s\" is off: %.0f were made and %.0f consumed, but %.0f are held.",
            kind.text, in, out, left);
    }
  }
  return true;
}

static bool tally_saved(rk_value *held, rk_value saved) {
  for (const char *const *trait = rk_holder_trait_names; *trait; trait++)
    for (const char *const *field = rk_goods_field_names; *field; field++)
      if (!rk_goods_tally(held, rk_saved_field(saved, *trait, *field))) return false;
  return true;
}

/* Goods that are shelved, or go straight to recovery, meet no field's shape on their way in. */
static bool holds_only_goods(rk_value saved) {
  static const rk_vocabulary no_names = {0};
  static const rk_shape goods_shape = {.type = RK_SHAPE_LIST, .item = &rk_good_shape};
  for (const char *const *trait = rk_holder_trait_names; *trait; trait++) {
    for (const char *const *field = rk_goods_field_names; *field; field++) {
      rk_value goods = rk_saved_field(saved, *trait, *field);
      if (!rk_is_nil(goods) && !rk_shape_check(&goods_shape, goods, &no_names, NULL, NULL))
        return false;
    }
  }
  return true;
}

bool rk_carrying_verify(rk_value saved_world, rk_value entities, rk_value *held, rk_error *error) {
  rk_value counts = rk_map();
  bool sound = true;
  for (size_t i = 0; sound && i < rk_list_count(entities); i++)
    sound = (holds_only_goods(rk_list_at(entities, i)) &&
             tally_saved(&counts, rk_list_at(entities, i))) ||
            rk_fail(error, "a list of goods is damaged.");
  sound = sound &&
          balances(rk_saved_field(saved_world, rk_ledger_trait.name, "made"),
                   rk_saved_field(saved_world, rk_ledger_trait.name, "consumed"), counts, error);
  if (sound && held)
    *held = counts;
  else
    rk_release(counts);
  return sound;
}

static void tally_holder(rk_value *held, const rk_holder *holder) {
  if (holder)
    RK_ASSERT(rk_goods_tally(held, holder->fields[RK_ITEMS]) &&
              rk_goods_tally(held, holder->fields[RK_ASIDE]));
}

static rk_value column(rk_world *world, size_t field) {
  const rk_component *ledger = rk_get(rk_world_entity(world), &rk_ledger_trait);
  return ledger ? ledger->fields[field] : rk_map();
}

static void count_holders(rk_world *world, rk_carrying_cache *cache) {
  rk_value *held = &cache->held;
  rk_replace(held, rk_map());
  rk_replace(&cache->shelved, rk_map());
  tally_holder(held, rk_get(rk_world_entity(world), &rk_recovery_trait));
  RK_EACH (entity, world, &rk_carrier_trait) tally_holder(held, rk_get(entity, &rk_carrier_trait));
  RK_EACH (entity, world, &rk_store_trait) tally_holder(held, rk_get(entity, &rk_store_trait));
}

static void add_all(rk_value *counts, rk_value more, double sign) {
  for (size_t i = 0; i < rk_map_count(more); i++)
    add(counts, rk_map_key_at(more, i), sign * rk_map_at(more, i).number);
}

static void count_shelf(rk_world *world, rk_carrying_cache *cache) {
  rk_value shelf = rk_shelf(world);
  add_all(&cache->held, cache->shelved, -1);
  rk_replace(&cache->shelved, rk_map());
  for (size_t i = 0; i < rk_map_count(shelf); i++)
    RK_ASSERT(tally_saved(&cache->shelved, rk_map_at(shelf, i)));
  add_all(&cache->held, cache->shelved, 1);
  cache->shelf_revision = rk_shelf_revision(world);
  cache->audited = false;
}

void rk_carrying_recount(rk_world *world) { cache_of(world)->counted = false; }

bool rk_ledger_audit(rk_world *world, rk_error *error) {
  rk_carrying_cache *cache = cache_of(world);
  if (!cache->counted) count_holders(world, cache);
  if (!cache->counted || cache->shelf_revision != rk_shelf_revision(world))
    count_shelf(world, cache);
  cache->counted = true;
  if (!cache->audited)
    cache->audited = balances(column(world, MADE), column(world, CONSUMED), cache->held, error);
  return cache->audited;
}

rk_value rk_ledger_unknown_kinds(rk_world *world) {
  rk_value made = column(world, MADE), kinds = rk_list();
  for (size_t i = 0; i < rk_map_count(made); i++) {
    rk_value kind = rk_map_key_at(made, i);
    if (!rk_kind_find(rk_carrying_of(world), kind) &&
        rk_map_at(made, i).number > rk_number_or(rk_map_find(column(world, CONSUMED), kind), 0))
      rk_list_push(&kinds, rk_retain(kind));
  }
  return kinds;
}
