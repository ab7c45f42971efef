#include "mechanics/versions/versions.h"

#include "base/buffer.h"
#include "world/budget.h"

enum { VERSION_MAX = 2147483647, VERSION_DIGITS = 10 };

const rk_shape rk_version_shape = {
    .type = RK_SHAPE_NUMBER, .whole = true, .min = 1, .max = VERSION_MAX};

const rk_shape rk_migration_shape = {
    .type = RK_SHAPE_RECORD,
    .required = true,
    .members =
        RK_MEMBERS({"version", RK_LIKE(rk_version_shape), .required = true},
                   {"trait", RK_SHAPE_TEXT, .names = "trait", .advisory = true, .required = true},
                   {"run", RK_SHAPE_FUNCTION, .required = true})};

/* A key is the version, padded so that keys sort by it, and then the trait. */
static const rk_rule_point rule_points[] = {
    {"migrate", .key = RK_ITEM("key", RK_SHAPE_TEXT), .custom = true}, {0}};

static double version_of(rk_value record) { return rk_number_or(rk_map_get(record, "version"), 1); }

double rk_game_version(const rk_game *game) { return version_of(rk_game_document(game)); }

bool rk_version_check(const rk_game *game, rk_value record, rk_error *error) {
  return version_of(record) <= rk_game_version(game) ||
         rk_fail(error, "version %.0f of the game saved it, and this is version %.0f.",
                 version_of(record), rk_game_version(game));
}

bool rk_migration_add(rk_rules *rules, const rk_game *game, rk_value migration,
                      rk_callback callback, rk_error *error) {
  rk_value name = rk_map_get(migration, "trait");
  double version = version_of(migration);
  if (version == 1)
    return rk_fail(error, "nothing was saved before version 1, so a migration's is 2 or more.");
  if (version > rk_game_version(game))
    return rk_fail(error, "the game is at version %.0f. Raise \"version\" in game.json to %.0f.",
                   rk_game_version(game), version);
  if (rk_text_is(name, "wallet") || rk_text_is(name, "carrier") || rk_text_is(name, "cargoStore"))
    return rk_fail(error, "\"%s\" holds goods or coins, which only their verbs change.", name.text);
  /* An earlier version's migration may outlive its trait. In today's, such a name is a slip. */
  const rk_vocabulary *vocabulary = rk_game_vocabulary(game);
  bool known = rk_names_have(vocabulary, "trait", name);
  if (!known && version == rk_game_version(game))
    return rk_names_fail(vocabulary, "trait", name.text, error);
  if (name.text[0] == '$' || (known && !rk_game_find_trait(game, name.text)))
    return rk_fail(error, "\"%s\" is the engine's own, and needs no migration.", name.text);
  rk_buffer key = {0};
  rk_buffer_printf(&key, "%0*.0f%s", VERSION_DIGITS, version, name.text);
  rk_value text = rk_text(rk_buffer_text(&key));
  bool added = rk_rules_add(rules, rule_points, text, callback, error);
  rk_release(text);
  rk_buffer_free(&key);
  return added;
}

/* One migration at work on one record. */
typedef struct migration {
  rk_world *world;
  const rk_callback *code;
  const char *trait;
  rk_error *error;
} migration;

typedef bool changer(const migration *step, rk_value *value);

/* Applies `change` to what the keys lead to, if anything. They end with NULL, and "*" stands for
 * each item of a list or a map. */
static bool change_at(const migration *step, rk_value *value, const char *const *keys,
                      changer *change) {
  if (rk_is_nil(*value)) return true;
  if (!*keys) return change(step, value);
  bool changed = true, each = strcmp(*keys, "*") == 0 && *keys != step->trait;
  for (size_t i = 0; each && changed && i < rk_list_count(*value); i++) {
    rk_value item = rk_retain(rk_list_at(*value, i));
    changed = change_at(step, &item, keys + 1, change);
    rk_list_splice(value, i, 1, &item, 1);
    rk_release(item);
  }
  for (size_t i = 0; changed && i < rk_map_count(*value); i++) {
    if (!each && !rk_text_is(rk_map_key_at(*value, i), *keys)) continue;
    rk_value item = rk_retain(rk_map_at(*value, i));
    changed = change_at(step, &item, keys + 1, change);
    rk_map_put(value, rk_retain(rk_map_key_at(*value, i)), item);
  }
  return changed;
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool change_fields(const migration *step, rk_value *fields) {
  rk_value result;
  /* Each call has the VM's own limits. The room is not charged: it cannot give way and still open.
   */
  rk_meter *meter = rk_world_meter(step->world), before = *meter;
  bool ran = rk_invoke(step->world, step->code, fields, 1, &result, step->error);
  *meter = before;
  if (!ran) return false;
  rk_replace(fields, result);
  return rk_is_map(result) ||
         rk_fail(step->error, "it must return a table of fields, not %s.", rk_type_words(result));
}

/* An entity that play spawned keeps its entry, with the fields that it was given. */
static bool change_entry(const migration *step, rk_value *entry) {
  if (!rk_is_map(rk_map_get(rk_map_get(*entry, "components"), step->trait))) return true;
  return change_at(step, entry, KEYS("components", step->trait), change_fields);
}

static bool change_traits(const migration *step, rk_value *traits) {
  rk_value entry = rk_map_get(rk_map_get(*traits, "$origin"), "entry");
  rk_value given = rk_map_get(rk_map_get(entry, "components"), step->trait);
  rk_value written = rk_map_get(*traits, step->trait);
  if (!rk_is_nil(written) && given.type == RK_MAP) {
    rk_value all = rk_retain(given);
    for (size_t i = 0; i < rk_map_count(written); i++)
      rk_map_put(&all, rk_retain(rk_map_key_at(written, i)), rk_retain(rk_map_at(written, i)));
    rk_map_put(traits, rk_text(step->trait), all);
  }
  return change_at(step, traits, KEYS(step->trait), change_fields) &&
         change_at(step, traits, KEYS("$origin", "entry"), change_entry);
}

static bool change_entity(const migration *step, rk_value *saved) {
  return change_at(step, saved, KEYS("traits"), change_traits);
}

static bool change_room(const migration *step, rk_value *save) {
  return change_at(step, save, KEYS("world"), change_entity) &&
         change_at(step, save, KEYS("entities", "*"), change_entity) &&
         change_at(step, save, KEYS("characters", "*", "entity"), change_entity) &&
         change_at(step, save, KEYS("world", "traits", "$shelf", "entities", "*"), change_entity) &&
         change_at(step, save, KEYS("world", "traits", "$spawning", "pending", "*", "entry"),
                   change_entry);
}

static bool migrate(rk_world *world, rk_value *record, changer *change, rk_error *error) {
  const rk_rules *rules = rk_world_rules(world);
  rk_value keys = rk_rules_keys(rules, rule_points);
  unsigned earlier = rk_restrict(world, RK_READ_ONLY);
  bool done = true;
  for (size_t i = 0; done && i < rk_map_count(keys); i++) {
    rk_value key = rk_map_key_at(keys, i);
    double version = 0;
    for (size_t j = 0; j < VERSION_DIGITS; j++) version = 10 * version + (key.text[j] - '0');
    if (version <= version_of(*record)) continue;
    migration step = {world, .trait = key.text + VERSION_DIGITS, .error = error};
    for (size_t j = 0; done && (step.code = rk_rules_find(rules, rule_points, key, j)); j++)
      done = change(&step, record) ||
             rk_fail(error, "the migration of \"%s\" to version %.0f failed: %s", step.trait,
                     version, error->message);
  }
  rk_unrestrict(world, earlier);
  return done;
}

bool rk_migrate_room(rk_world *world, rk_value *save, rk_error *error) {
  return migrate(world, save, change_room, error);
}

bool rk_migrate_character(rk_world *world, rk_value *record, rk_error *error) {
  return migrate(world, record, change_entity, error);
}

const rk_mechanic rk_versions_mechanic = {
    .name = "versions",
    .settings = RK_MEMBERS(
        {"version", RK_LIKE(rk_version_shape), .fallback = RK_NUMBER_INIT(1),
         .doc = "Raise it with each migration. No earlier version opens what it saves."}),
    .rule_points = rule_points};
