/* Plain data: an entry's components that name no trait. Like a trait's fields, a value follows
 * game.json until play changes it, so the changes are kept apart, and only they are saved. */
#include "world/plain.h"

#include "world/budget.h"
#include "world/entity.h"
#include "world/game.h"
#include "world/storage.h"

static const rk_shape fields[] = {{"values", RK_SHAPE_TABLE, .fallback = RK_MAP_INIT}, {0}};
const rk_trait rk_plain_data_trait = {"$data", RK_FIELDS(fields), .hidden = true, .bare = true};

/* A name to its value, or to nil where play took it off. */
static const rk_shape changed_fields[] = {{"values", RK_SHAPE_TABLE, .fallback = RK_MAP_INIT,
                                           .open = true,
                                           .item = RK_ITEM(.type = RK_SHAPE_ANY, .open = true)},
                                          {0}};
const rk_trait rk_changed_data_trait = {"$changedData", RK_FIELDS(changed_fields),
                                        .stream = RK_STREAM_NONE, .saved = true, .hidden = true};

rk_value rk_plain_values(const rk_entity *entity, const rk_trait *trait) {
  const rk_component *data = rk_get(entity, trait);
  return data ? data->fields[0] : rk_map();
}

bool rk_is_plain_data(rk_world *world, const rk_entity *entity, rk_value name) {
  /* A page is told of no entry, so it cannot tell plain data from a slip. */
  if (world->def.predicting || rk_map_has(rk_plain_values(entity, &rk_changed_data_trait), name) ||
      rk_names_have(&world->def.game->vocabulary, "plain component", name))
    return true;
  RK_EACH (other, world, &rk_plain_data_trait) {
    rk_charge(world, RK_ITEM_WORK);
    if (rk_map_has(rk_plain_values(other, &rk_plain_data_trait), name)) return true;
  }
  return false;
}

/* Both are maps: the fields of the second replace those of the first. Otherwise it is the second.
 */
static rk_value lay_over(rk_value under, rk_value over) {
  if (under.type != RK_MAP || over.type != RK_MAP) return rk_retain(over);
  rk_value laid = rk_retain(under);
  for (size_t i = 0; i < over.size; i++)
    rk_map_put(&laid, rk_retain(rk_map_key_at(over, i)), rk_retain(rk_map_at(over, i)));
  return laid;
}

void rk_plain_author(rk_world *world, rk_entity *entity, rk_value values) {
  rk_value changed = rk_plain_values(entity, &rk_changed_data_trait), all = rk_retain(values);
  for (size_t i = 0; i < rk_map_count(changed); i++) {
    rk_value name = rk_map_key_at(changed, i);
    if (!rk_game_find_trait(world->def.game, name.text))
      rk_put_or_remove(&all, name, lay_over(rk_map_find(all, name), rk_map_at(changed, i)));
  }
  bool earlier = rk_set_authoring(world, true);
  rk_write(world, rk_attach(world, entity, &rk_plain_data_trait), 0, all);
  rk_set_authoring(world, earlier);
}

static void change(rk_world *world, rk_entity *entity, rk_value name, rk_value value) {
  rk_value changed = rk_retain(rk_plain_values(entity, &rk_changed_data_trait));
  rk_map_put(&changed, rk_retain(name), lay_over(rk_map_find(changed, name), value));
  rk_write(world, rk_attach(world, entity, &rk_changed_data_trait), 0, changed);
  rk_plain_author(world, entity, rk_plain_values(entity, &rk_plain_data_trait));
}

bool rk_plain_set(rk_world *world, rk_entity *entity, rk_value name, rk_value value,
                  rk_error *error) {
  if (world->def.predicting) return true;
  if (rk_is_nil(value))
    return rk_fail(error, "\"%s\" is plain data, and needs a value. Use remove to take it off.",
                   name.text);
  rk_value whole =
      lay_over(rk_map_find(rk_plain_values(entity, &rk_plain_data_trait), name), value);
  bool fits = rk_shape_accepts(RK_ITEM(.type = RK_SHAPE_ANY), whole, &world->def.game->vocabulary,
                               name.text, error);
  rk_release(whole);
  if (fits) change(world, entity, name, value);
  return fits;
}

void rk_plain_remove(rk_world *world, rk_entity *entity, rk_value name) {
  if (!world->def.predicting && rk_map_has(rk_plain_values(entity, &rk_plain_data_trait), name))
    change(world, entity, name, rk_nil());
}
