#include "mechanics/scenes/scenes.h"

#include "base/buffer.h"
#include "world/renames.h"

const rk_signal rk_scene_leaving = {"scene leaving"};
const rk_signal rk_scene_entered = {"scene entered"};

typedef struct cache {
  bool held; /* Never true between calls into the world. */
  bool index_known;
  size_t index;
} cache;

static void watch_scene(rk_world *world, rk_entity *self) {
  (void)self;
  ((cache *)rk_world_cache(world, &rk_scenes_mechanic))->index_known = false;
}

static const rk_shape fields[] = {{"name", RK_LIKE(rk_name_shape)}, {0}};
static const rk_trait scene_trait = {"$scene", RK_FIELDS(fields), .saved = true, .hidden = true,
                                     .watch = watch_scene};

static const rk_shape scene_name_shape = {.type = RK_SHAPE_TEXT, .names = "scene"};

static rk_value scenes_of(const rk_game *game) {
  return rk_map_get(rk_game_document(game), "scenes");
}

rk_value rk_scene_name(rk_world *world) {
  const rk_component *scene = rk_get(rk_world_entity(world), &scene_trait);
  return scene ? scene->fields[0] : rk_nil();
}

size_t rk_scene_index_count(const rk_game *game) { return rk_map_count(scenes_of(game)) + 1; }

rk_value rk_scene_settings_at(const rk_game *game, size_t index) {
  return index ? rk_map_at(scenes_of(game), index - 1) : rk_nil();
}

size_t rk_scene_index(rk_world *world) {
  cache *own = rk_world_cache(world, &rk_scenes_mechanic);
  if (own->index_known) return own->index;
  rk_value scenes = scenes_of(rk_world_game(world)), name = rk_scene_name(world);
  own->index = rk_map_count(scenes);
  while (own->index && !rk_equal(rk_map_key_at(scenes, own->index - 1), name)) own->index--;
  own->index_known = true;
  return own->index;
}

static bool is_in_a_scene(rk_world *world) {
  return !rk_is_nil(rk_scene_settings_at(rk_world_game(world), rk_scene_index(world)));
}

static void set_scene(rk_world *world, rk_value name) {
  rk_write(world, rk_attach(world, rk_world_entity(world), &scene_trait), 0, rk_retain(name));
}

#define RENAME_PREFIX "scene "

static rk_value rename_of(rk_value name) {
  rk_buffer text = {0};
  rk_buffer_printf(&text, RENAME_PREFIX "%s", name.text);
  rk_value key = rk_text(rk_buffer_text(&text));
  rk_buffer_free(&text);
  return key;
}

/* A name that is in use is never another scene's earlier one. */
static void note_renames(rk_world *world) {
  rk_value scenes = scenes_of(rk_world_game(world));
  for (size_t i = 0; i < rk_map_count(scenes); i++) {
    rk_value was = rk_map_get(rk_map_at(scenes, i), "was");
    for (size_t j = 0; j < rk_list_count(was); j++) {
      if (rk_map_has(scenes, rk_list_at(was, j))) continue;
      rk_value name = rename_of(rk_map_key_at(scenes, i)), earlier = rename_of(rk_list_at(was, j));
      rk_rename_note(world, name, earlier);
      rk_release(name);
      rk_release(earlier);
    }
  }
}

rk_value rk_scene_other_names(rk_world *world, rk_value name) {
  rk_value found = rk_list(), names = rk_list();
  rk_list_push(&found, rename_of(name));
  for (size_t i = 0; i < found.size; i++) {
    rk_value other = rk_list_at(found, i);
    if (strncmp(other.text, RENAME_PREFIX, sizeof RENAME_PREFIX - 1) != 0) continue;
    if (i > 0) rk_list_push(&names, rk_text(other.text + sizeof RENAME_PREFIX - 1));
    rk_rename_gather(world, other, &found);
  }
  rk_release(found);
  return names;
}

static void follow_rename(rk_world *world) {
  rk_value others = rk_scene_other_names(world, rk_scene_name(world));
  for (size_t i = 0; i < others.size && !is_in_a_scene(world); i++)
    if (rk_map_has(scenes_of(rk_world_game(world)), rk_list_at(others, i)))
      set_scene(world, rk_list_at(others, i));
  rk_release(others);
}

void rk_scene_open(rk_world *world) {
  note_renames(world);
  if (!rk_is_nil(rk_scene_name(world))) follow_rename(world);
  if (is_in_a_scene(world)) return;
  rk_value saved = rk_scene_name(world);
  if (!rk_is_nil(saved))
    rk_log(world, RK_LOG_WARNING,
           "the room was saved in the scene \"%s\", which the game no longer has.", saved.text);
  rk_value first = rk_world_room(world)->scene;
  set_scene(world,
            rk_is_nil(first) ? rk_map_get(rk_game_document(rk_world_game(world)), "start") : first);
}

static void declare(rk_game *game, rk_problems *problems) {
  rk_value scenes = scenes_of(game);
  for (size_t i = 0; i < rk_map_count(scenes); i++)
    rk_game_add_name(game, "scene", rk_map_key_at(scenes, i));
  rk_value document = rk_game_document(game);
  if (rk_map_count(scenes) && rk_is_nil(rk_map_get(document, "start")) &&
      rk_is_nil(rk_game_room(game)->scene) && !rk_map_count(rk_map_get(document, "rooms")))
    rk_problem_add(problems, RK_WARNING, RK_AT_KEY(NULL, "scenes"),
                   "the game has scenes and no \"start\", so a room opens in none of them. Name "
                   "the first in \"start\".");
}

static bool read_scene(rk_call *call) {
  call->results[0] = rk_retain(rk_scene_name(call->world));
  return true;
}

bool rk_scene_hold(rk_world *world, bool held) {
  cache *own = rk_world_cache(world, &rk_scenes_mechanic);
  bool earlier = own->held;
  own->held = held;
  return earlier;
}

static bool enter_scene(rk_call *call) {
  rk_world *world = call->world;
  const cache *own = rk_world_cache(world, &rk_scenes_mechanic);
  if (own->held)
    return rk_fail(call->error, "the scene cannot change while one of the game's entries is "
                                "spawning. Change it from an event or a timer.");
  if (rk_equal(call->args[0], rk_scene_name(world))) return true;
  rk_raise(world, &rk_scene_leaving, rk_world_entity(world), rk_nil());
  set_scene(world, call->args[0]);
  return rk_ask(world, &rk_scene_entered, rk_world_entity(world), rk_nil(), call->error);
}

const rk_mechanic rk_scenes_mechanic = {
    .name = "scenes",
    .settings = RK_MEMBERS(
        {"start", RK_LIKE(scene_name_shape), .doc = "The scene in which a new room opens."},
        {"scenes", RK_SHAPE_TABLE, "Levels whose entries come and go together, by name.",
         .item = RK_ITEM(.type = RK_SHAPE_RECORD, .title = "Scene", .group = "scene",
                         .members = RK_MEMBERS(
                             {"was", RK_LIKE(rk_tags_shape),
                              .doc = "Names that it had in earlier versions of the game."}))}),
    .traits = (const rk_trait *const[]){&scene_trait, NULL},
    .verbs =
        (const rk_verb[]){{"scene", read_scene, "The scene that the room is in.", NULL,
                           RK_MEMBERS({"name", RK_LIKE(scene_name_shape)}),
                           RK_VERB_READS | RK_VERB_PROPERTY},
                          {"enterScene", enter_scene, "Unloads the room's scene and loads another.",
                           RK_MEMBERS({"name", RK_LIKE(scene_name_shape), .required = true})},
                          {0}},
    .declare = declare,
    .cache_bytes = sizeof(cache)};
