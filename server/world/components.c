#include "world/components.h"

#include "world/journal.h"
#include "world/log.h"
#include "world/world_data.h"

#include <inttypes.h>
#include <string.h>

const rk_shape rk_components_shape = {
    .type = RK_SHAPE_RECORD, .title = "Components", .group = "components", .open = true};

bool rk_write_fields(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
                     rk_error *error) {
  rk_component *component = rk_attach(world, entity, trait);
  for (size_t i = 0; i < trait->field_count; i++) {
    rk_value value = rk_map_get(fields, trait->fields[i].name);
    if (rk_is_nil(value)) continue;
    rk_shape_type type = rk_shape_body(&trait->fields[i])->type;
    if (type == RK_SHAPE_ENTITY) {
      const rk_entity *named = rk_entity_require(world, value, error);
      if (!named) return false;
      value = rk_ref(named->id);
    } else if (rk_is_list(value) && rk_is_map(value) && type != RK_SHAPE_ANY) {
      value = type == RK_SHAPE_LIST ? rk_list() : rk_map();
    }
    rk_write(world, component, i, rk_retain(value));
  }
  return true;
}

static bool apply(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
                  rk_error *error) {
  return trait->apply ? trait->apply(world, entity, fields, error)
                      : rk_write_fields(world, entity, trait, fields, error);
}

bool rk_set(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
            rk_error *error) {
  if (trait->verbs)
    return rk_fail(error, "\"%s\" cannot be set. It is changed by %s.",
                   trait->name + (trait->name[0] == '$'), trait->verbs);
  const rk_shape record = {.type = RK_SHAPE_RECORD, .members = trait->fields};
  if (rk_is_nil(fields)) fields = rk_map();
  return rk_shape_accepts(trait->bare ? trait->fields : &record, fields,
                          &world->def.game->vocabulary, trait->name, error) &&
         apply(world, entity, trait, fields, error);
}

static const rk_trait *component_trait(const rk_game *game, rk_value name) {
  const rk_trait *trait = rk_game_find_trait(game, name.text);
  return trait && name.text[0] != '$' && rk_text_is(name, trait->name) ? trait : NULL;
}

typedef bool applier(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
                     rk_error *error);

static bool author(rk_world *world, rk_entity *entity, rk_value components, applier *apply_one,
                   rk_error *error) {
  const rk_game *game = world->def.game;
  bool earlier = rk_set_authoring(world, true), applied = true;
  for (size_t i = 0; applied && rk_map_count(components) && i < game->traits.count; i++) {
    const rk_trait *trait = game->traits.items[i];
    rk_value fields = trait->name[0] == '$' ? rk_nil() : rk_map_get(components, trait->name);
    if (!rk_is_nil(fields)) applied = apply_one(world, entity, trait, fields, error);
  }
  rk_value plain = rk_map();
  for (size_t i = 0; i < rk_map_count(components); i++)
    if (!component_trait(game, rk_map_key_at(components, i)))
      rk_map_put(&plain, rk_retain(rk_map_key_at(components, i)),
                 rk_retain(rk_map_at(components, i)));
  if (plain.size) rk_plain_author(world, entity, plain);
  rk_release(plain);
  rk_set_authoring(world, earlier);
  return applied;
}

bool rk_apply_components(rk_world *world, rk_entity *entity, rk_value components, rk_error *error) {
  return author(world, entity, components, apply, error);
}

static bool apply_or_skip(rk_world *world, rk_entity *entity, const rk_trait *trait,
                          rk_value fields, rk_error *error) {
  rk_mark mark = rk_begin(world);
  if (apply(world, entity, trait, fields, error)) {
    rk_commit(world, mark);
    return true;
  }
  rk_rollback(world, mark);
  rk_log(world, RK_LOG_WARNING, "the saved entity e%" PRIu64 " comes back without \"%s\": %s",
         entity->id, trait->name, error->message);
  return true;
}

void rk_salvage_components(rk_world *world, rk_entity *entity, rk_value components) {
  rk_error error;
  author(world, entity, components, apply_or_skip, &error);
}

void rk_note_plain_data(rk_game *game, rk_value components, const rk_path *path,
                        rk_problems *problems) {
  for (size_t i = 0; i < rk_map_count(components); i++) {
    rk_value name = rk_map_key_at(components, i);
    if (component_trait(game, name)) continue;
    rk_game_add_name(game, "plain component", name);
    rk_error unknown;
    rk_names_fail(&game->vocabulary, "trait", name.text, &unknown);
    rk_problem_add(problems, RK_WARNING, RK_AT_KEY(path, name.text),
                   "%s The component is kept as plain data, which has no types, and "
                   "which pages see. To make it a trait, declare it in \"traits\".",
                   unknown.message);
  }
}

bool rk_entity_lookup(rk_world *world, const rk_entity *entity, const char *name,
                      const rk_component **component, rk_value *plain, rk_error *error) {
  const rk_game *game = world->def.game;
  const rk_trait *trait = rk_game_find_trait(game, name);
  *component = NULL;
  *plain = rk_nil();
  if (!trait || trait->hidden) {
    rk_value key = {.type = RK_TEXT, .size = (uint32_t)strlen(name), .text = name};
    const rk_component *data = rk_get(entity, &rk_plain_data_trait);
    if (data && rk_map_has(data->fields[0], key)) {
      *plain = rk_map_find(data->fields[0], key);
      return true;
    }
    trait = rk_game_require_trait(game, name, error);
    if (!trait) return rk_is_plain_data(world, entity, key);
  }
  *component = rk_get(entity, trait);
  return true;
}

/* The game has come to declare a trait of that name. It takes the value, if that fits. */
static void become_trait(rk_world *world, rk_entity *entity, rk_value name, rk_value value) {
  const rk_trait *trait = rk_game_find_trait(world->def.game, name.text);
  if (!trait || rk_is_nil(value)) return;
  rk_error error;
  rk_mark mark = rk_begin(world);
  if (!trait->hidden && rk_set(world, entity, trait, value, &error)) {
    rk_write_key(world, rk_get(entity, &rk_changed_data_trait), 0, name, rk_nil());
    rk_commit(world, mark);
    return;
  }
  rk_rollback(world, mark);
  rk_warn_once(
      world, "the saved plain data \"%s\" does not fit the trait of that name, and is kept aside.",
      name.text);
}

bool rk_plain_restore(rk_world *world, rk_entity *entity, rk_value value, rk_error *error) {
  (void)value, (void)error;
  rk_value changed = rk_retain(rk_plain_values(entity, &rk_changed_data_trait));
  for (size_t i = 0; i < rk_map_count(changed); i++)
    become_trait(world, entity, rk_map_key_at(changed, i), rk_map_at(changed, i));
  if (changed.size) rk_plain_author(world, entity, rk_plain_values(entity, &rk_plain_data_trait));
  rk_release(changed);
  return true;
}
