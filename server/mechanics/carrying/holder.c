#include "mechanics/carrying/holder.h"

#include "mechanics/carrying/carrying.h"
#include "mechanics/carrying/station_trait.h"
#include "schema/limits.h"
#include "world/agenda.h"

static const rk_shape goods_shape = {.type = RK_SHAPE_LIST, .item = &rk_good_shape};
/* A holder can pass every capacity, when goods that it kept aside come back. */
static const rk_shape count_shape = {.type = RK_SHAPE_NUMBER, .whole = true, .max = UINT32_MAX};

#define ITEMS(more)                                                                                \
  "items", RK_LIKE(goods_shape), .fallback = RK_LIST_INIT,                                         \
                                 .flags = RK_FIELD_GUARDED | RK_FIELD_OF_ROOM | (more)
#define ASIDE                                                                                      \
  "aside", RK_LIKE(goods_shape), .fallback = RK_LIST_INIT,                                         \
                                 .flags = RK_FIELD_HIDDEN | RK_FIELD_LOCAL | RK_FIELD_OF_ROOM
#define CAPACITY                                                                                   \
  "capacity", RK_LIKE(rk_capacity_shape), .fallback = RK_NUMBER_INIT(RK_HOLDER_GOODS_MAX)
#define COUNT_SHOWN                                                                                \
  "count", RK_SHAPE_NUMBER, .fallback = RK_NUMBER_INIT(0),                                         \
                            .flags = RK_FIELD_HIDDEN | RK_FIELD_UNSAVED

static const rk_shape carrier_fields[] = {
    {ITEMS(0), .doc = "Its goods, with the top of the stack last."},
    {ASIDE},
    {CAPACITY},
    {"mix", RK_LIKE(rk_mix_shape), .fallback = RK_TEXT_INIT("any")},
    {"placement", RK_LIKE(rk_placement_shape), .doc = "Where pages draw its stack."},
    {0}};

static const rk_shape store_fields[] = {
    {ITEMS(RK_FIELD_HIDDEN | RK_FIELD_PREVIEW)}, {ASIDE}, {CAPACITY}, {COUNT_SHOWN}, {0}};

static const rk_shape recovery_fields[] = {{ITEMS(RK_FIELD_PREVIEW)},
                                           {ASIDE},
                                           {"capacity", RK_SHAPE_NUMBER, .flags = RK_FIELD_LOCAL},
                                           {COUNT_SHOWN},
                                           {0}};

const rk_signal rk_goods_enter = {"goods enter"}, rk_goods_leave = {"goods leave"};

static const rk_shape satchel_fields[] = {
    {"items", RK_LIKE(goods_shape), .doc = "Its goods, oldest first.", .fallback = RK_LIST_INIT,
     .flags = RK_FIELD_GUARDED},
    {"aside", RK_LIKE(goods_shape), .fallback = RK_LIST_INIT,
     .flags = RK_FIELD_HIDDEN | RK_FIELD_LOCAL},
    {CAPACITY},
    {COUNT_SHOWN},
    {"strap", RK_SHAPE_ENTITY, .flags = RK_FIELD_HIDDEN | RK_FIELD_LOCAL | RK_FIELD_UNSAVED},
    {0}};

const rk_trait rk_satchel_trait = {"$satchel",
                                   "The goods that go from room to room with the player.",
                                   RK_FIELDS(satchel_fields),
                                   .stream = RK_STREAM_OWNER,
                                   .saved = true,
                                   .verbs = "the cargo verbs, on satchelOf's result"};

static const rk_shape strap_fields[] = {{"character", RK_SHAPE_ENTITY}, {0}};
const rk_trait rk_strap_trait = {"$strap", RK_FIELDS(strap_fields), .stream = RK_STREAM_NONE,
                                 .hidden = true};

static void count_goods(rk_world *world, size_t field, const rk_value *goods, size_t count,
                        int sign) {
  rk_carrying_cache *cache = rk_world_cache(world, &rk_carrying_mechanic);
  if (!cache->counted || (field != RK_ITEMS && field != RK_ASIDE)) return;
  cache->audited = false;
  for (size_t at = 0, end = 0; at < count; at = end) {
    end = at + 1;
    while (end < count && goods[end].items == goods[at].items) end++;
    rk_value kind = rk_good_name(goods[at]);
    double before = rk_number_or(rk_map_find(cache->held, kind), 0);
    rk_map_put(&cache->held, rk_retain(kind), rk_number(before + sign * (double)(end - at)));
  }
}

rk_active_set *rk_active_carriers(const rk_world *world) {
  return &((rk_carrying_cache *)rk_world_cache(world, &rk_carrying_mechanic))->carriers;
}

static void watch_carrier(rk_world *world, rk_entity *entity) {
  rk_active_wake(rk_active_carriers(world), world, entity);
}

static void remove_holder(rk_world *world, rk_entity *entity, const rk_trait *trait) {
  rk_holder_return_all(world, rk_get(entity, trait));
  rk_detach(world, entity, trait);
}

static void remove_carrier(rk_world *world, rk_entity *entity) {
  remove_holder(world, entity, &rk_carrier_trait);
}
static void remove_store(rk_world *world, rk_entity *entity) {
  remove_holder(world, entity, &rk_store_trait);
}

const rk_trait rk_carrier_trait = {"carrier",
                                   "It carries a stack of goods.",
                                   RK_FIELDS(carrier_fields),
                                   .saved = true,
                                   .apply = rk_make_carrier,
                                   .remove = remove_carrier,
                                   .watch = watch_carrier,
                                   .count_items = count_goods};

const rk_trait rk_store_trait = {"cargoStore",
                                 "It stores goods, and gives its oldest first.",
                                 RK_FIELDS(store_fields),
                                 .saved = true,
                                 .apply = rk_make_store,
                                 .remove = remove_store,
                                 .count_items = count_goods};

const rk_trait rk_recovery_trait = {"$recovery", RK_FIELDS(recovery_fields), .saved = true,
                                    .hidden = true, .count_items = count_goods};

static const rk_shape returning_fields[] = {
    {"count", RK_LIKE(count_shape), .fallback = RK_NUMBER_INIT(0)},
    {"tick", RK_LIKE(rk_tick_shape), .fallback = RK_NUMBER_INIT(0), .flags = RK_FIELD_UNSAVED},
    {0}};
const rk_trait rk_returning_trait = {"$returning",
                                     RK_FIELDS(returning_fields),
                                     .stream = RK_STREAM_NONE,
                                     .saved = true,
                                     .of_room = true,
                                     .hidden = true};

rk_holder *rk_own_holder(const rk_entity *entity) {
  rk_holder *carrier = rk_get(entity, &rk_carrier_trait);
  return carrier ? carrier : rk_get(entity, &rk_store_trait);
}

rk_holder *rk_recovery(rk_world *world) {
  return rk_attach(world, rk_world_entity(world), &rk_recovery_trait);
}

rk_holder *rk_holder_of(rk_world *world, rk_entity *entity) {
  if (entity->id == 0 || rk_is_recovery_station(entity)) return rk_recovery(world);
  const rk_component *strap = rk_get(entity, &rk_strap_trait);
  if (!strap) return rk_own_holder(entity);
  const rk_entity *character = rk_entity_recall(world, strap->fields[0].entity);
  return character ? rk_get(character, &rk_satchel_trait) : NULL;
}

size_t rk_holder_room(const rk_holder *holder) {
  if (holder->trait == &rk_recovery_trait) return SIZE_MAX;
  size_t capacity = (size_t)rk_capacity_of(holder->fields[RK_CAPACITY], 0),
         count = rk_holder_count(holder);
  return capacity > count ? capacity - count : 0;
}

size_t rk_holder_offered(const rk_holder *holder) {
  if (rk_is_satchel(holder)) return rk_holder_count(holder);
  const rk_component *returning = rk_get(holder->entity, &rk_returning_trait);
  size_t count = rk_holder_count(holder),
         waiting = returning ? (size_t)returning->fields[RK_RETURNING_COUNT].number : 0;
  return waiting < count ? count - waiting : 0;
}

size_t rk_holder_place(const rk_holder *holder, size_t nth) {
  size_t count = rk_holder_count(holder);
  return rk_is_carrier(holder) ? count - 1 - nth : count - rk_holder_offered(holder) + nth;
}

rk_value rk_holder_bound_kind(const rk_holder *holder, rk_value first) {
  if (!rk_is_carrier(holder) || !rk_text_is(holder->fields[RK_MIX], "one-kind")) return rk_nil();
  size_t count = rk_holder_count(holder);
  return rk_good_name(count ? rk_list_at(holder->fields[RK_ITEMS], count - 1) : first);
}

void rk_holder_recount(rk_world *world, rk_holder *holder) {
  if (!rk_is_carrier(holder))
    rk_write(world, holder, RK_COUNT_SHOWN, rk_number((double)rk_holder_count(holder)));
}

void rk_holder_put(rk_world *world, rk_holder *holder, rk_value goods) {
  if (rk_list_count(goods) == 0) return;
  if (rk_is_satchel(holder)) rk_raise(world, &rk_goods_leave, NULL, goods);
  rk_splice(world, holder, RK_ITEMS, rk_holder_count(holder), 0, goods.items->first, goods.size);
  rk_holder_recount(world, holder);
}

static void book_in(rk_world *world, const rk_holder *satchel, const size_t *places, size_t count) {
  rk_value goods = rk_list();
  for (size_t i = 0; i < count; i++)
    rk_list_push(&goods, rk_retain(rk_list_at(satchel->fields[RK_ITEMS], places[i])));
  rk_raise(world, &rk_goods_enter, NULL, goods);
  rk_release(goods);
}

/* One splice for the whole span, with the goods that were skipped put back in it. */
void rk_holder_take(rk_world *world, rk_holder *holder, const size_t *places, size_t count) {
  if (count == 0) return;
  if (rk_is_satchel(holder)) book_in(world, holder, places, count);
  bool rising = places[0] <= places[count - 1];
  size_t first = places[rising ? 0 : count - 1], last = places[rising ? count - 1 : 0];
  rk_value skipped = rk_list();
  for (size_t at = first, taken = 0; at <= last; at++) {
    if (at == places[rising ? taken : count - 1 - taken])
      taken++;
    else
      rk_list_push(&skipped, rk_retain(rk_list_at(holder->fields[RK_ITEMS], at)));
  }
  rk_splice(world, holder, RK_ITEMS, first, last - first + 1,
            skipped.size ? skipped.items->first : NULL, skipped.size);
  rk_release(skipped);
  rk_holder_recount(world, holder);
}

void rk_holder_return(rk_world *world, rk_holder *holder, size_t count) {
  rk_value goods = rk_list_slice(holder->fields[RK_ITEMS], 0, count);
  rk_splice(world, holder, RK_ITEMS, 0, goods.size, NULL, 0);
  rk_holder_recount(world, holder);
  rk_holder_put(world, rk_recovery(world), goods);
  if (rk_is_satchel(holder))
    rk_raise(world, &rk_goods_enter, NULL, goods);
  else
    rk_detach(world, holder->entity, &rk_returning_trait);
  rk_release(goods);
}

void rk_holder_receive(rk_world *world, rk_holder *holder, rk_value goods) {
  const rk_carrying_config *config = rk_carrying_of(world);
  rk_value known = rk_list(), unknown = rk_list();
  for (size_t i = 0; i < rk_list_count(goods); i++) {
    rk_value good = rk_list_at(goods, i);
    const rk_kind *kind = rk_kind_find(config, rk_good_name(good));
    rk_list_push(kind ? &known : &unknown,
                 rk_retain(kind && good.size == 1 ? kind->plain_good : good));
  }
  rk_holder_put(world, holder, known);
  if (unknown.size)
    rk_splice(world, holder, RK_ASIDE, rk_list_count(holder->fields[RK_ASIDE]), 0,
              unknown.items->first, unknown.size);
  rk_release(known);
  rk_release(unknown);
}

rk_value rk_holder_take_field(rk_world *world, rk_holder *holder, size_t field) {
  rk_value goods = rk_retain(holder->fields[field]);
  if (rk_list_count(goods)) rk_write(world, holder, field, rk_list());
  return goods;
}

void rk_recovery_announce(rk_world *world, rk_id holder, size_t before) {
  size_t count = rk_holder_count(rk_recovery(world)) - before;
  rk_value topic = rk_literal("cargo.returned");
  if (count == 0 || rk_rules_have_claimed(rk_world_rules(world), topic)) return;
  rk_value event = rk_map();
  rk_map_set(&event, "count", rk_number((double)count));
  rk_map_set(&event, "holder", rk_ref(holder));
  rk_emit(world, topic, event);
}

void rk_holder_return_all(rk_world *world, rk_holder *holder) {
  if (!holder) return;
  size_t before = rk_holder_count(rk_recovery(world));
  rk_holder_return(world, holder, SIZE_MAX);
  rk_value aside = rk_holder_take_field(world, holder, RK_ASIDE);
  rk_holder_receive(world, rk_recovery(world), aside);
  rk_release(aside);
  rk_recovery_announce(world, holder->entity->id, before);
}

static bool make_holder(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
                        rk_error *error) {
  const rk_holder *own = rk_own_holder(entity);
  if (entity->id == 0)
    return rk_fail(error, "the world holds recovery, and is neither a carrier nor a store.");
  if (rk_get(entity, &rk_strap_trait))
    return rk_fail(error, "a satchel is a holder already. setCarryCapacity changes its capacity.");
  if (trait == &rk_store_trait && rk_is_recovery_station(entity))
    return rk_fail(error, "a recovery station has no store of its own.");
  bool is_other =
      trait == &rk_store_trait ? entity->personal : rk_get(entity, &rk_station_trait) != NULL;
  if (is_other || (own && own->trait != trait))
    return rk_fail(error, "an entity is a carrier or a store, never both, and this \"%s\" is a %s.",
                   entity->kind.text, trait == &rk_store_trait ? "carrier" : "store");
  if (!rk_write_fields(world, entity, trait, fields, error)) return false;
  rk_holder *holder = rk_get(entity, trait);
  if (holder->fields[RK_CAPACITY].type == RK_TEXT)
    rk_write(world, holder, RK_CAPACITY, rk_number(RK_HOLDER_GOODS_MAX));
  return true;
}

bool rk_make_carrier(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error) {
  bool is_new = !rk_get(entity, &rk_carrier_trait);
  if (!make_holder(world, entity, &rk_carrier_trait, fields, error)) return false;
  if (is_new && rk_is_nil(rk_map_get(fields, "capacity")))
    rk_write(world, rk_get(entity, &rk_carrier_trait), RK_CAPACITY,
             rk_number(rk_carrying_of(world)->capacity));
  return true;
}

bool rk_make_store(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error) {
  if (!make_holder(world, entity, &rk_store_trait, fields, error)) return false;
  rk_component *station = rk_get(entity, &rk_station_trait);
  if (station && !rk_is_nil(rk_map_get(fields, "capacity")))
    rk_write(world, station, RK_STATION_CAPACITY,
             rk_get(entity, &rk_store_trait)->fields[RK_CAPACITY]);
  return true;
}
