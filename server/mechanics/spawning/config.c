#include "mechanics/spawning/config.h"

#include "mechanics/spawning/spawning.h"

const rk_shape rk_spawn_place_shape = {
    .type = RK_SHAPE_EITHER,
    .title = "SpawnPlace",
    .members = RK_MEMBERS({RK_LIKE(rk_point_shape)},
                          {.type = RK_SHAPE_RECORD,
                           .members = RK_MEMBERS({"zone", RK_SHAPE_TEXT, .required = true,
                                                  .names = "zone", .advisory = true})},
                          {.type = RK_SHAPE_RECORD,
                           .members = RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true},
                                                 {"offset", RK_LIKE(rk_point_shape)})})};

const rk_shape rk_archetype_name_shape = {.type = RK_SHAPE_TEXT, .names = "archetype"};

/* A bad "kind" or "at" only skips the entry, so the shape lets them by. */
const rk_shape rk_entry_shape = {
    .type = RK_SHAPE_RECORD,
    .title = "SpawnEntry",
    .members = RK_MEMBERS(
        {"kind", RK_SHAPE_EITHER, "What it is. A factory of that name builds it.",
         .members = RK_MEMBERS({RK_LIKE(rk_name_shape)}, {.type = RK_SHAPE_ANY})},
        {"at", RK_SHAPE_EITHER, "[x, y, z], {zone}, or {entity, offset}.",
         .members = RK_MEMBERS({RK_LIKE(rk_spawn_place_shape)}, {.type = RK_SHAPE_ANY})},
        {"id", RK_LIKE(rk_name_shape), .doc = "What scripts and saves know it by."},
        {"was", RK_LIKE(rk_tags_shape), .doc = "Ids that it had in earlier versions of the game."},
        {"yaw", RK_LIKE(rk_axis_shape), .doc = "Radians about y. At 0 it faces -z."},
        {"tags", RK_LIKE(rk_tags_shape), .doc = "With \"respawn\", it comes back once destroyed."},
        {"archetype", RK_LIKE(rk_archetype_name_shape),
         .doc = "What its components and tags are laid over."},
        {"components", RK_LIKE(rk_components_shape), .doc = "Its traits."})};

const rk_spawning_config *rk_spawning_of(const rk_world *world) {
  return rk_game_config(rk_world_game(world), &rk_spawning_mechanic);
}

const rk_authored *rk_authored_find(const rk_spawning_config *config, rk_value key) {
  rk_value index = rk_key_table_get(&config->by_key, key);
  return rk_is_nil(index) ? NULL : &config->entries.items[(size_t)index.number];
}

const rk_authored *rk_authored_own(const rk_spawning_config *config, rk_value key) {
  const rk_authored *authored = rk_authored_find(config, key);
  return authored && rk_equal(authored->key, key) ? authored : NULL;
}

bool rk_entry_is_whole(const rk_game *game, rk_value entry) {
  const rk_vocabulary *vocabulary = rk_game_vocabulary(game);
  return rk_shape_check(&rk_name_shape, rk_map_get(entry, "kind"), vocabulary, NULL, NULL) &&
         rk_shape_check(&rk_spawn_place_shape, rk_map_get(entry, "at"), vocabulary, NULL, NULL);
}

static bool fits(rk_world *world, const rk_shape *shape, rk_value value) {
  return rk_shape_check(shape, value, rk_game_vocabulary(rk_world_game(world)), NULL, NULL);
}

/* The members of a record that fit its shape, each cut down likewise if it is a record itself. */
static rk_value keep_what_fits(rk_world *world, const rk_shape *shape, rk_value record) {
  if (fits(world, shape, record)) return rk_retain(record);
  if (rk_shape_body(shape)->type != RK_SHAPE_RECORD || !rk_is_map(record)) return rk_nil();
  rk_value kept = rk_shape_body(shape)->open ? rk_retain(record) : rk_map();
  const rk_shape *member = NULL;
  for (size_t i = 0; (member = rk_shape_member(shape, rk_game_vocabulary(rk_world_game(world)), i));
       i++) {
    rk_value name = rk_text(member->name), value = rk_map_find(record, name);
    value = rk_is_nil(value) || (member->flags & RK_FIELD_GUARDED)
                ? rk_nil()
                : keep_what_fits(world, member, value);
    if (rk_is_nil(value))
      rk_map_remove(&kept, name);
    else
      rk_map_put(&kept, rk_retain(name), value);
    rk_release(name);
  }
  if (!fits(world, shape, kept)) rk_replace(&kept, rk_nil());
  return kept;
}

rk_value rk_entry_salvage(rk_world *world, rk_value entry) {
  rk_value kept = keep_what_fits(world, &rk_entry_shape, entry);
  if (!rk_entry_is_whole(rk_world_game(world), kept)) rk_replace(&kept, rk_nil());
  return kept;
}
