#include "mechanics/rooms/room_kinds.h"

#include "world/core.h"

#include <math.h>

typedef struct config {
  rk_room_kind *kinds;
  size_t count;
} config;

/* It never changes, so it is no state. */
typedef struct cache {
  rk_value id;
} cache;

static const char *const accesses[] = {"public", "private", "personal", "sent", NULL};

const rk_shape rk_room_kind_name_shape = {.type = RK_SHAPE_TEXT, .names = "room kind"};
const rk_shape rk_player_id_shape = {.type = RK_SHAPE_TEXT, .min = 1, .max = 255};
const rk_shape rk_params_shape = {.type = RK_SHAPE_TABLE};

static const rk_shape room_members[] = {
    {"access", RK_SHAPE_TEXT, "Who makes such a room, and who may enter it.",
     .fallback = RK_TEXT_INIT("public"), .choices = accesses},
    {"scene", RK_SHAPE_TEXT, "The scene in which it first opens, in place of \"start\".",
     .names = "scene"},
    {"params", RK_LIKE(rk_defaults_shape),
     .doc = "What its maker may choose, each with a default value that also gives its type."},
    {"maxSpectators", RK_SHAPE_NUMBER, "How many may watch, besides its players.",
     .fallback = RK_NUMBER_INIT(0), .max = RK_PLAYERS_MAX, .whole = true},
    {"keepSeconds", RK_LIKE(rk_seconds_shape),
     .doc = "For how long an empty room's save is kept. Without it, for ever."},
    {0}};

static const rk_shape about_fields[] = {
    {"id", RK_SHAPE_TEXT, .required = true, .fallback = RK_TEXT_INIT("")},
    {"kind", RK_LIKE(rk_room_kind_name_shape)},
    {"params", RK_LIKE(rk_params_shape), .required = true, .fallback = RK_MAP_INIT},
    {"owner", RK_LIKE(rk_player_id_shape), .doc = "The player whose request made it."},
    {"teams", RK_SHAPE_LIST, "For a queue's match: the ids of each team's players.",
     .item = RK_ITEM(.type = RK_SHAPE_LIST, .item = &rk_player_id_shape)},
    {0}};
enum { ABOUT_ID, ABOUT_KIND, ABOUT_PARAMS, ABOUT_OWNER, ABOUT_TEAMS };

/* It is a trait so that pages are sent it. The room keeps the charter itself, outside the world. */
static const rk_trait about_trait = {"$room", "Which room this is.", RK_FIELDS(about_fields),
                                     .hidden = true};

static rk_value laid_over(rk_value under, rk_value over) {
  rk_value laid = under.type == RK_MAP ? rk_retain(under) : rk_map();
  for (size_t i = 0; i < rk_map_count(over); i++)
    rk_map_put(&laid, rk_retain(rk_map_key_at(over, i)), rk_retain(rk_map_at(over, i)));
  return laid;
}

/* A setting that misses its shape is reported by the shape's check. */
static rk_room_kind read_kind(rk_game *game, rk_value name, rk_value own) {
  rk_value room = rk_map_get(rk_game_document(game), "room");
  rk_value given = rk_game_keep(game, laid_over(room, own));
  rk_value params = laid_over(rk_map_get(room, "params"), rk_map_get(own, "params"));
  double spectators = rk_number_or(rk_map_get(given, "maxSpectators"), 0);
  rk_room_kind kind = {
      .name = name,
      .settings = rk_room_settings_read(given),
      .params = {.type = RK_SHAPE_RECORD,
                 .members = rk_fields_of_defaults(game, rk_game_keep(game, params))},
      .max_spectators = (unsigned)fmin(fmax(spectators, 0), RK_PLAYERS_MAX),
      .keep_seconds = rk_number_or(rk_map_get(given, "keepSeconds"), INFINITY)};
  for (size_t i = 0; accesses[i]; i++)
    if (rk_text_is(rk_map_get(given, "access"), accesses[i])) kind.access = (rk_access)i;
  kind.settings.listed &= kind.access == RK_ACCESS_PUBLIC;
  return kind;
}

static const rk_shape no_fields[] = {{0}};
static const rk_trait landmark_trait = {"landmark", "Pages are sent it from beyond their sight.",
                                        RK_FIELDS(no_fields), .saved = true};

/* A game with no `sight` may use the name for plain data, and any game for a trait of its own. */
static void declare_landmark(rk_game *game, const config *own, rk_problems *problems) {
  for (size_t i = 0; i < own->count; i++)
    if (own->kinds[i].settings.sight_metres > 0 && !rk_game_find_trait(game, landmark_trait.name))
      rk_game_add_trait(game, &landmark_trait, NULL, problems);
}

static void declare(rk_game *game, rk_problems *problems) {
  config *own = rk_game_config(game, &rk_room_kinds_mechanic);
  rk_value declared = rk_map_get(rk_game_document(game), "rooms");
  size_t count = rk_map_count(declared);
  if (count > RK_ROOM_KINDS_MAX) count = RK_ROOM_KINDS_MAX;
  rk_game_add_members(game, "room", room_members);
  own->kinds = rk_game_alloc(game, (count + 1) * sizeof *own->kinds);
  own->kinds[own->count++] = read_kind(game, rk_nil(), rk_nil());
  for (size_t i = 0; i < count; i++) {
    rk_game_add_name(game, "room kind", rk_map_key_at(declared, i));
    own->kinds[own->count++] = read_kind(game, rk_map_key_at(declared, i), rk_map_at(declared, i));
  }
  declare_landmark(game, own, problems);
}

static void check_name(const rk_game *game, rk_value name, const rk_path *path,
                       rk_problems *problems) {
  const rk_room_kind *prefix = rk_room_kind_of(game, name.text);
  if (!rk_is_slug(name.text, name.size) || name.size > RK_ROOM_KIND_BYTES_MAX)
    rk_problem_add(problems, RK_BAD_KEY, path,
                   "the kind \"%s\" starts its rooms' ids. Use 1 to %d of A-Z, a-z, 0-9, _ and -.",
                   name.text, RK_ROOM_KIND_BYTES_MAX);
  else if (!rk_is_nil(prefix->name))
    rk_problem_add(problems, RK_BAD_KEY, path,
                   "the ids of the kind \"%s\" would start with \"%s-\", as that kind's do. "
                   "Rename one of the two.",
                   name.text, prefix->name.text);
}

static void configure(rk_game *game, rk_problems *problems) {
  const rk_room_kind *kind = NULL;
  for (size_t i = 0; (kind = rk_room_kind_at(game, i)); i++) {
    const rk_path *rooms = RK_AT_KEY(NULL, i ? "rooms" : "room");
    const rk_path *named = RK_AT_KEY(rooms, rk_text_or(kind->name, "")), *path = i ? named : rooms;
    rk_value params = rk_nil();
    rk_error error;
    if (i) check_name(game, kind->name, path, problems);
    if (!rk_room_params_check(kind, rk_nil(), &params, &error))
      rk_problem_add(problems, RK_BAD_VALUE, RK_AT_KEY(path, "params"), "%s", error.message);
    rk_release(params);
  }
}

const rk_room_kind *rk_room_kind_at(const rk_game *game, size_t index) {
  const config *own = rk_game_config(game, &rk_room_kinds_mechanic);
  return index < own->count ? &own->kinds[index] : NULL;
}

const rk_room_kind *rk_room_kind_of(const rk_game *game, const char *room_id) {
  const rk_room_kind *kind = NULL;
  for (size_t i = 1; (kind = rk_room_kind_at(game, i)); i++) {
    size_t size = strlen(kind->name.text);
    if (!strncmp(room_id, kind->name.text, size) && room_id[size] == '-') return kind;
  }
  return rk_room_kind_at(game, 0);
}

const rk_room_kind *rk_room_kind_require(const rk_game *game, rk_value name, rk_error *error) {
  const rk_room_kind *kind = NULL;
  for (size_t i = 0; (kind = rk_room_kind_at(game, i)); i++)
    if (rk_equal(kind->name, name)) return kind;
  if (name.type == RK_TEXT) {
    rk_names_fail(rk_game_vocabulary(game), "room kind", name.text, error);
    rk_fail(error, "kind: %s", error->message);
  } else {
    rk_fail(error, "kind must be text, not %s.", rk_type_words(name));
  }
  return NULL;
}

/* One spelling for values that are equal: 0 for -0, and a list for each empty container. It sets
 * `handles` where it meets an entity. */
static rk_value respell(rk_value value, bool *handles) {
  *handles |= value.type == RK_ENTITY;
  if (value.type == RK_NUMBER) return rk_number(value.number + 0.0);
  if (value.type != RK_LIST && value.type != RK_MAP) return rk_retain(value);
  rk_value plain = rk_list();
  for (size_t i = 0; i < rk_list_count(value); i++)
    rk_list_push(&plain, respell(rk_list_at(value, i), handles));
  for (size_t i = 0; i < rk_map_count(value); i++)
    rk_map_put(&plain, rk_retain(rk_map_key_at(value, i)), respell(rk_map_at(value, i), handles));
  return plain;
}

static rk_value fill(const rk_room_kind *kind, rk_value given, bool *handles) {
  static const rk_vocabulary no_names;
  rk_value params = rk_map();
  for (const rk_shape *param = kind->params.members; param->type; param++) {
    rk_value value = rk_map_get(given, param->name);
    if (rk_is_nil(value) || !rk_shape_check(param, value, &no_names, NULL, NULL))
      value = param->fallback;
    bool empty_table = param->type == RK_SHAPE_TABLE && !rk_map_count(value);
    rk_map_put(&params, rk_text(param->name), empty_table ? rk_map() : respell(value, handles));
  }
  return params;
}

rk_value rk_room_params_today(const rk_room_kind *kind, rk_value stored) {
  return fill(kind, stored, &(bool){false});
}

bool rk_room_params_check(const rk_room_kind *kind, rk_value given, rk_value *params,
                          rk_error *error) {
  static const rk_vocabulary no_names;
  *params = rk_nil();
  if (!rk_is_nil(given) && !rk_shape_accepts(&kind->params, given, &no_names, "params", error))
    return false;
  bool handles = false;
  *params = fill(kind, given, &handles);
  if (!handles && rk_json_bytes(*params, RK_PARAMS_BYTES_MAX) <= RK_PARAMS_BYTES_MAX) return true;
  rk_replace(params, rk_nil());
  return handles
             ? rk_fail(error, "params cannot hold an entity, which means nothing in another "
                              "room. Pass a player's id.")
             : rk_fail(error, "params may take %d bytes at most, as JSON.", RK_PARAMS_BYTES_MAX);
}

rk_value rk_world_room_id(rk_world *world) {
  return ((const cache *)rk_world_cache(world, &rk_room_kinds_mechanic))->id;
}

const rk_room_kind *rk_world_room_kind(rk_world *world) {
  return rk_room_kind_of(rk_world_game(world), rk_text_or(rk_world_room_id(world), ""));
}

/* A room that is only an id has no trait, so a game with no kinds pays nothing for them. */
void rk_world_set_charter(rk_world *world, rk_value room_id, rk_value charter) {
  rk_replace(&((cache *)rk_world_cache(world, &rk_room_kinds_mechanic))->id, rk_retain(room_id));
  const rk_room_kind *kind = rk_world_room_kind(world);
  rk_value owner = rk_map_get(charter, "owner"), teams = rk_map_get(charter, "teams");
  if (rk_is_nil(kind->name) && !rk_room_kind_has_params(kind) && rk_is_nil(owner)) return;
  rk_component *about = rk_attach(world, rk_world_entity(world), &about_trait);
  rk_write(world, about, ABOUT_ID, rk_retain(room_id));
  rk_write(world, about, ABOUT_KIND, rk_retain(kind->name));
  rk_write(world, about, ABOUT_PARAMS, rk_room_params_today(kind, rk_map_get(charter, "params")));
  rk_write(world, about, ABOUT_OWNER, rk_retain(owner));
  rk_write(world, about, ABOUT_TEAMS, rk_retain(teams));
}

static bool read_room(rk_call *call) {
  const rk_component *about = rk_get(rk_world_entity(call->world), &about_trait);
  call->results[0] = about ? rk_component_view(about) : rk_map();
  if (about) return true;
  rk_map_set(&call->results[0], "id", rk_retain(rk_world_room_id(call->world)));
  rk_map_set(&call->results[0], "params", rk_map());
  return true;
}

static void free_cache(void *own) { rk_release(((cache *)own)->id); }

const rk_mechanic rk_room_kinds_mechanic = {
    .name = "rooms",
    .settings =
        RK_MEMBERS({"rooms", RK_SHAPE_TABLE, "Kinds of room, by name. Each is laid over \"room\".",
                    .max = RK_ROOM_KINDS_MAX, .item = &rk_room_shape}),
    .traits = (const rk_trait *const[]){&about_trait, NULL},
    .verbs = (const rk_verb[]){{"room", read_room, "Which room this is, and how it was made.", NULL,
                                RK_MEMBERS({"room", RK_SHAPE_RECORD, .title = "RoomInfo",
                                            .required = true, .members = about_fields}),
                                RK_VERB_READS | RK_VERB_PROPERTY},
                               {0}},
    .config_bytes = sizeof(config),
    .declare = declare,
    .configure = configure,
    .cache_bytes = sizeof(cache),
    .free_cache = free_cache};
