#include "world/core.h"

#include "base/text.h"
#include "schema/limits.h"
#include "world/aside.h"
#include "world/renames.h"
#include "world/state.h"
#include "world/world_data.h"

#include <string.h>

const rk_shape rk_defaults_shape = {
    .type = RK_SHAPE_TABLE, .item = RK_ITEM(.type = RK_SHAPE_ANY), .max = RK_TRAIT_FIELDS_MAX};

static const rk_shape room_members[] = {
    {"maxPlayers", RK_SHAPE_NUMBER, "Its seats.", .fallback = RK_NUMBER_INIT(16), .min = 1,
     .max = RK_PLAYERS_MAX, .whole = true},
    {"tickRate", RK_SHAPE_NUMBER, "Steps a second.", .fallback = RK_NUMBER_INIT(60), .min = 1,
     .max = 240, .whole = true},
    {"sendRate", RK_SHAPE_NUMBER, "Updates to each page a second, and one a tick at most.",
     .fallback = RK_NUMBER_INIT(20), .min = 1, .max = 240, .whole = true},
    {"checkpointSeconds", RK_SHAPE_NUMBER, "The time between checkpoints: what a crash can undo.",
     .fallback = RK_NUMBER_INIT(1), .max = RK_SECONDS_MAX, .above_min = true},
    {"reconnectSeconds", RK_LIKE(rk_seconds_shape), .fallback = RK_NUMBER_INIT(30),
     .doc = "How long a dropped player keeps her seat and her character."},
    {"rewindSeconds", RK_SHAPE_NUMBER, "The farthest back that `seenBy` and projectiles look.",
     .fallback = RK_NUMBER_INIT(0.3), .max = 1},
    {"saveWorld", RK_SHAPE_BOOL, "With false, only players are saved, and each room opens afresh.",
     .fallback = RK_BOOL_INIT(true)},
    {"listed", RK_SHAPE_BOOL, "With false, its rooms are not listed, and are joined by id alone.",
     .fallback = RK_BOOL_INIT(true)},
    {"sight", RK_SHAPE_NUMBER,
     "Metres. A page is sent only what is so near its character. Without it, the whole room.",
     .max = 4.0 * RK_COORDINATE_METRES_MAX, .above_min = true},
    {0}};

const rk_shape rk_room_shape = {
    .type = RK_SHAPE_RECORD, .title = "RoomSettings", .members = room_members, .group = "room"};

static const rk_shape trait_members[] = {
    {"fields", RK_LIKE(rk_defaults_shape),
     .doc = "Each field's default value, which also gives its type. With null it takes any."},
    {"saved", RK_SHAPE_BOOL, "What play writes to it is saved.", .fallback = RK_BOOL_INIT(true)},
    {"predicted", RK_SHAPE_BOOL, "A page guesses it on its own player's character.",
     .fallback = RK_BOOL_INIT(false)},
    {"stream", RK_SHAPE_TEXT, "Whose pages are sent it.", .fallback = RK_TEXT_INIT("all"),
     .choices = RK_CHOICES("all", "owner", "none")},
    {0}};

const rk_shape *rk_fields_of_defaults(rk_game *game, rk_value defaults) {
  size_t count = rk_map_count(defaults);
  if (count > RK_TRAIT_FIELDS_MAX) count = RK_TRAIT_FIELDS_MAX;
  rk_shape *fields = rk_game_alloc(game, (count + 1) * sizeof *fields);
  for (size_t i = 0; i < count; i++)
    fields[i] = rk_shape_of_default(rk_map_key_at(defaults, i).text, rk_map_at(defaults, i));
  return fields;
}

rk_value rk_fields_filled(const rk_shape *fields, rk_value given) {
  rk_value filled = rk_map();
  for (const rk_shape *field = fields; field->type; field++)
    rk_map_put(&filled, rk_text(field->name), rk_retain(rk_member(field, given, field->name)));
  return filled;
}

static void declare_trait(rk_game *game, rk_value name, rk_value settings, rk_problems *problems) {
  const rk_path *path = RK_AT_KEY(RK_AT_KEY(NULL, "traits"), name.text);
  rk_value stream = rk_map_get(settings, "stream");
  rk_trait *trait = rk_game_alloc(game, sizeof *trait);
  *trait = (rk_trait){.name = name.text,
                      .fields = rk_fields_of_defaults(game, rk_map_get(settings, "fields")),
                      .stream = rk_text_is(stream, "owner")  ? RK_STREAM_OWNER
                                : rk_text_is(stream, "none") ? RK_STREAM_NONE
                                                             : RK_STREAM_ALL,
                      .saved = rk_bool_or(rk_map_get(settings, "saved"), true),
                      .handed_over = true,
                      .predicted = rk_bool_or(rk_map_get(settings, "predicted"), false)};
  while (trait->fields[trait->field_count].type) trait->field_count++;
  if (trait->predicted && trait->stream == RK_STREAM_NONE)
    rk_problem_add(problems, RK_BAD_VALUE, RK_AT_KEY(path, "stream"),
                   "the trait \"%s\" is predicted, so its owner must be sent it. Stream it to "
                   "\"owner\" or \"all\".",
                   name.text);
  if (name.text[0] == '$')
    rk_problem_add(problems, RK_BAD_KEY, path,
                   "the trait \"%s\" starts with \"$\", as only the engine's do. Rename it.",
                   name.text);
  else
    rk_game_add_trait(game, trait, path, problems);
}

/* A setting that misses its shape is reported by the shape's check; here it takes its fallback. */
static rk_value room_setting(rk_value given, const char *name) {
  const rk_shape *member = room_members;
  while (strcmp(member->name, name) != 0) member++;
  rk_value value = rk_map_get(given, name);
  return rk_shape_check(member, value, NULL, NULL, NULL) ? value : member->fallback;
}

rk_room_settings rk_room_settings_read(rk_value given) {
  rk_room_settings room = {.max_players = (unsigned)room_setting(given, "maxPlayers").number,
                           .tick_rate = (unsigned)room_setting(given, "tickRate").number,
                           .send_rate = (unsigned)room_setting(given, "sendRate").number,
                           .checkpoint_seconds = room_setting(given, "checkpointSeconds").number,
                           .reconnect_seconds = room_setting(given, "reconnectSeconds").number,
                           .sight_metres = rk_number_or(room_setting(given, "sight"), 0),
                           .rewind_seconds = room_setting(given, "rewindSeconds").number,
                           .save_world = room_setting(given, "saveWorld").boolean,
                           .listed = room_setting(given, "listed").boolean,
                           .scene = rk_map_get(given, "scene")};
  if (room.send_rate > room.tick_rate) room.send_rate = room.tick_rate;
  return room;
}

static void declare(rk_game *game, rk_problems *problems) {
  game->room = rk_room_settings_read(rk_map_get(game->document, "room"));

  rk_value name = rk_map_get(game->document, "name");
  if (rk_shape_check(&rk_name_shape, name, &game->vocabulary, NULL, NULL) &&
      !rk_is_slug(name.text, name.size))
    rk_problem_add(problems, RK_BAD_VALUE, RK_AT_KEY(NULL, "name"),
                   "the game's name \"%s\" goes into addresses. Use only A-Z, a-z, 0-9, _ and -.",
                   name.text);

  rk_value traits = rk_map_get(game->document, "traits");
  for (size_t i = 0; i < rk_map_count(traits); i++)
    declare_trait(game, rk_map_key_at(traits, i), rk_map_at(traits, i), problems);
}

static bool read_tick(rk_call *call) {
  call->results[0] = rk_number((double)call->world->tick);
  return true;
}

static bool read_time(rk_call *call) {
  call->results[0] = rk_number((double)call->world->tick / call->world->def.room->tick_rate);
  return true;
}

static bool read_now(rk_call *call) {
  if (call->world->def.predicting)
    return rk_fail(call->error, "a page does not know the room's date. Use world.time here.");
  call->results[0] = rk_number(rk_world_now(call->world));
  return true;
}

static bool read_delta_seconds(rk_call *call) {
  call->results[0] = rk_number(rk_world_delta_seconds(call->world));
  return true;
}

static bool read_seconds_away(rk_call *call) {
  call->results[0] = rk_number(call->world->seconds_away);
  return true;
}

static bool read_predicting(rk_call *call) {
  call->results[0] = rk_bool(call->world->def.predicting);
  return true;
}

static bool find(rk_call *call) {
  const rk_entity *entity = rk_entity_resolve(call->world, call->args[0]);
  call->results[0] = entity ? rk_ref(entity->id) : rk_nil();
  return true;
}

static bool set(rk_call *call) {
  const rk_trait *trait =
      rk_game_require_trait(call->world->def.game, call->args[1].text, call->error);
  if (!trait)
    return rk_is_plain_data(call->world, call->entities[0], call->args[1]) &&
           rk_plain_set(call->world, call->entities[0], call->args[1], call->args[2], call->error);
  if (call->world->def.predicting && !(trait->predicted && call->entities[0]->personal))
    return true;
  return rk_set(call->world, call->entities[0], trait, call->args[2], call->error);
}

static bool remove_trait(rk_call *call) {
  rk_world *world = call->world;
  rk_entity *entity = call->entities[0];
  const rk_trait *trait = rk_game_require_trait(world->def.game, call->args[1].text, call->error);
  if (!trait) {
    if (!rk_is_plain_data(world, entity, call->args[1])) return false;
    rk_plain_remove(world, entity, call->args[1]);
    return true;
  }
  if (trait->verbs || trait->permanent)
    return rk_fail(call->error, "\"%s\" cannot be removed.", call->args[1].text);
  const rk_component *component = rk_get(entity, trait);
  if (!component || (world->def.predicting && !(trait->predicted && entity->personal))) return true;
  rk_note_removed(world, component);
  if (trait->remove)
    trait->remove(world, entity);
  else
    rk_detach(world, entity, trait);
  return true;
}

bool rk_check_destroyable(const rk_entity *entity, rk_error *error) {
  if (entity->id == 0) return rk_fail(error, "the world itself cannot go.");
  return !entity->personal ||
         rk_fail(error, "a player's character goes only when she leaves. To end its life, use "
                        "dealDamage or respawnCharacter.");
}

static bool destroy(rk_call *call) {
  if (!rk_check_destroyable(call->entities[0], call->error)) return false;
  rk_entity_destroy(call->world, call->entities[0], RK_DESTROYED);
  return true;
}

static bool transact(rk_call *call) {
  rk_error error;
  unsigned earlier = rk_restrict(call->world, RK_TENTATIVE);
  bool done = rk_invoke(call->world, call->args[0].function, NULL, 0, NULL, &error);
  rk_unrestrict(call->world, earlier);
  call->results[0] = rk_bool(done);
  if (!done) call->results[call->result_count++] = rk_text(error.message);
  return true;
}

static bool next_random(rk_call *call) {
  call->results[0] = rk_number(rk_random(call->world));
  return true;
}

#define PROPERTY(type)                                                                             \
  NULL, RK_MEMBERS({"value", type, .required = true}), RK_VERB_READS | RK_VERB_PROPERTY

static const rk_shape trait_name = {.type = RK_SHAPE_TEXT, .names = "trait", .advisory = true};

static const rk_verb verbs[] = {
    {"tick", read_tick, "The ticks that the room has run, across restarts.",
     PROPERTY(RK_SHAPE_NUMBER)},
    {"time", read_time, "The same, in seconds.", PROPERTY(RK_SHAPE_NUMBER)},
    {"now", read_now, "Seconds since 1970, in UTC. Not for predicted code.",
     PROPERTY(RK_SHAPE_NUMBER)},
    {"deltaSeconds", read_delta_seconds, "The length of a tick.",
     PROPERTY(RK_SHAPE_NUMBER) | RK_VERB_CONSTANT},
    {"secondsAway", read_seconds_away, "How long the room was closed before this opening.",
     PROPERTY(RK_SHAPE_NUMBER)},
    {"predicting", read_predicting, "True on a page, and false on the room.",
     PROPERTY(RK_SHAPE_BOOL) | RK_VERB_CONSTANT},
    {"find", find, "The living entity with that id, or of the entry with that id.",
     RK_MEMBERS({"id", RK_SHAPE_EITHER, .required = true,
                 .members = RK_MEMBERS({.type = RK_SHAPE_TEXT, .names = "entry", .advisory = true},
                                       {.type = RK_SHAPE_ENTITY})}),
     RK_MEMBERS({"entity", RK_SHAPE_ENTITY}), RK_VERB_READS},
    {"set", set, "Changes the fields given, and adds the trait if need be.",
     RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true},
                {"trait", RK_LIKE(trait_name), .required = true},
                {"fields", RK_SHAPE_ANY, .open = true}),
     .flags = RK_VERB_PREDICTED},
    {"remove", remove_trait, "Takes a trait off.",
     RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true},
                {"trait", RK_LIKE(trait_name), .required = true}),
     .flags = RK_VERB_PREDICTED},
    {"destroy", destroy, "Removes an entity. One tagged \"respawn\" comes back.",
     RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true})},
    {"transact", transact, "Runs the function, and undoes all that it did if it throws.",
     RK_MEMBERS({"action", RK_SHAPE_FUNCTION, .required = true}),
     RK_MEMBERS({"done", RK_SHAPE_BOOL, .required = true}, {"error", RK_SHAPE_TEXT}),
     RK_VERB_READS},
    {"random", next_random, "The room's next seeded number, from 0 up to 1.", NULL,
     RK_MEMBERS({"number", RK_SHAPE_NUMBER, .required = true}), RK_VERB_PREDICTED},
    {0}};

const rk_mechanic rk_core_mechanic = {
    .name = "core",
    .settings = RK_MEMBERS({"room", RK_LIKE(rk_room_shape), .doc = "How each room runs."},
                           {"traits", RK_SHAPE_TABLE, "The game's own traits, by name.",
                            .item = RK_ITEM(.type = RK_SHAPE_RECORD, .members = trait_members)}),
    .traits = (const rk_trait *const[]){&rk_plain_data_trait, &rk_aside_trait, &rk_shelf_trait,
                                        &rk_removed_trait, &rk_changed_data_trait,
                                        &rk_renames_trait, NULL},
    .listeners = (const rk_listener[]){{&rk_entity_restored, rk_plain_restore}, {0}},
    .verbs = verbs,
    .topics = (const rk_topic[]){{"room.opened", "The room is about to run its first tick.",
                                  RK_MEMBERS({"restored", RK_SHAPE_BOOL, .required = true})},
                                 {"entity.despawned", "An entity is gone.",
                                  RK_MEMBERS({"entity", RK_SHAPE_ENTITY, .required = true})},
                                 {0}},
    .declare = declare};
