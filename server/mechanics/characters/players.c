/* How a player comes and goes, and how her character is split between two records.
 *
 * Her own record has what she takes from room to room. The room's record has the rest: always her
 * goods, and for a hand-over her place and whatever else outlives a deploy. A room that opens puts
 * that rest on the shelf, since it does not hold her record and so must not let a script pay her.
 * It is given up at once or, after a hand-over, kept until she is back or her time is up. */
#include "mechanics/characters/inputs.h"
#include "mechanics/characters/internal.h"
#include "schema/buffer.h"
#include "schema/limits.h"
#include "schema/text.h"
#include "world/agenda.h"
#include "world/state.h"

const rk_signal rk_character_dropped = {"character dropped"};
const rk_signal rk_character_lapses = {"character lapses"};

/* A game that keeps no seat for a dropped player still sees her through a deploy. */
#define HAND_OVER_SECONDS_MIN 10.0

const rk_shape rk_character_event[] = {{"character", RK_SHAPE_ENTITY, .required = true}, {0}};

static const rk_shape player_fields[] = {
    {"id", RK_SHAPE_TEXT, .fallback = RK_TEXT_INIT(""), .flags = RK_FIELD_UNSAVED},
    {"connected", RK_SHAPE_BOOL, .fallback = RK_BOOL_INIT(true), .flags = RK_FIELD_UNSAVED},
    {"name", RK_LIKE(rk_name_shape), .doc = "What other players call her, where she has said."},
    {0}};
const rk_trait rk_player_trait = {"player", "On each player's character.", RK_FIELDS(player_fields),
                                  .saved = true, .verbs = "the room, and setPlayerName"};

/* A player's id to the tick at which her wait ends. */
static const rk_shape awaited_fields[] = {
    {"players", RK_SHAPE_TABLE, .fallback = RK_MAP_INIT, .item = &rk_tick_shape, .open = true},
    {0}};
static const rk_trait awaited_trait = {"$awaited", RK_FIELDS(awaited_fields),
                                       .stream = RK_STREAM_NONE, .saved = true, .hidden = true};

const rk_shape rk_saved_characters_shape = {
    .type = RK_SHAPE_LIST,
    .item = RK_ITEM(.type = RK_SHAPE_RECORD,
                    .members =
                        RK_MEMBERS({"player", RK_SHAPE_TEXT, .required = true},
                                   {"entity", RK_LIKE(rk_saved_entity_shape), .required = true}))};

double rk_hand_over_seconds(const rk_game *game) {
  return fmax(rk_game_room(game)->reconnect_seconds, HAND_OVER_SECONDS_MIN);
}

static rk_value shelf_key(rk_value player_id) {
  rk_buffer key = {0};
  rk_buffer_printf(&key, "player ");
  rk_buffer_append(&key, player_id.text, player_id.size);
  rk_value text = rk_text_sized((const char *)key.bytes, key.size);
  rk_buffer_free(&key);
  return text;
}

rk_value rk_characters_awaited(rk_world *world) {
  const rk_component *awaited = rk_get(rk_world_entity(world), &awaited_trait);
  return awaited ? awaited->fields[0] : rk_map();
}

/* With a nil tick, she is awaited no more. */
static void await(rk_world *world, rk_value player_id, rk_value until_tick) {
  rk_value players = rk_retain(rk_characters_awaited(world));
  if (rk_is_nil(until_tick))
    rk_map_remove(&players, player_id);
  else
    rk_map_put(&players, rk_retain(player_id), until_tick);
  rk_write(world, rk_attach(world, rk_world_entity(world), &awaited_trait), 0, players);
  if (rk_map_count(rk_characters_awaited(world)) == 0)
    rk_detach(world, rk_world_entity(world), &awaited_trait);
}

void rk_character_give_up(rk_world *world, rk_value player_id) {
  if (!rk_map_has(rk_characters_awaited(world), player_id)) return;
  rk_value key = shelf_key(player_id);
  rk_value id = rk_map_get(rk_map_find(rk_shelf(world), key), "id");
  if (!rk_is_nil(id)) {
    rk_raise(world, &rk_shelf_lapses, rk_world_entity(world), key);
    rk_raise(world, &rk_character_lapses, rk_world_entity(world), rk_ref((rk_id)id.number));
    rk_shelf_put(world, key, rk_nil());
  }
  rk_release(key);
  await(world, player_id, rk_nil());
}

static void give_up_until(rk_world *world, double tick) {
  rk_value players = rk_retain(rk_characters_awaited(world));
  for (size_t i = 0; i < rk_map_count(players); i++)
    if (rk_map_at(players, i).number <= tick)
      rk_character_give_up(world, rk_map_key_at(players, i));
  rk_release(players);
}

static void end_waits(rk_world *world) { give_up_until(world, (double)rk_world_tick(world)); }

rk_value rk_characters_save(rk_world *world, bool hand_over) {
  rk_value all = rk_list();
  RK_EACH (character, world, &rk_player_trait) {
    rk_value saved = rk_map();
    rk_map_set(&saved, "entity",
               rk_entity_save(character, hand_over ? RK_SAVE_HAND_OVER : RK_SAVE_ROOM));
    rk_map_set(&saved, "player",
               rk_retain(rk_get(character, &rk_player_trait)->fields[RK_PLAYER_ID]));
    rk_list_push(&all, saved);
  }
  return all;
}

void rk_characters_restore(rk_world *world, rk_value saved, bool hand_over) {
  if (!hand_over) give_up_until(world, INFINITY);
  uint64_t until =
      rk_world_tick(world) + rk_world_ticks(world, rk_hand_over_seconds(rk_world_game(world)));
  for (size_t i = 0; i < rk_list_count(saved); i++) {
    rk_value player_id = rk_map_get(rk_list_at(saved, i), "player");
    rk_character_give_up(world, player_id);
    rk_value key = shelf_key(player_id);
    rk_shelf_put(world, key, rk_retain(rk_map_get(rk_list_at(saved, i), "entity")));
    rk_release(key);
    await(world, player_id, rk_number((double)until));
    if (!hand_over) rk_character_give_up(world, player_id);
  }
}

static void set_name(rk_world *world, rk_entity *character, rk_value name) {
  rk_write(world, rk_get(character, &rk_player_trait), RK_PLAYER_NAME, rk_retain(name));
}

/* `kept` is her part of the room's record, or nil. */
static rk_entity *make(rk_world *world, rk_value player_id, rk_value record, rk_value kept,
                       rk_error *error) {
  const rk_vocabulary *vocabulary = rk_game_vocabulary(rk_world_game(world));
  if (!rk_is_nil(record) &&
      !rk_shape_accepts(&rk_saved_entity_shape, record, vocabulary, "player", error))
    return NULL;
  rk_id id = (rk_id)rk_number_or(rk_map_get(kept, "id"), 0);
  rk_entity *character = rk_entity_create(world, id, rk_literal("character"), rk_list());
  character->personal = true;
  bool earlier = rk_set_authoring(world, true);
  rk_write(world, rk_attach(world, character, &rk_player_trait), RK_PLAYER_ID,
           rk_retain(player_id));
  rk_set_authoring(world, earlier);
  if (!rk_character_author(world, character, error)) return NULL;
  if (rk_is_nil(record) && rk_is_nil(kept)) return character;
  bool restored = rk_entity_restore(world, character, record, RK_SAVE_PLAYER, error) &&
                  rk_entity_restore(world, character, kept, RK_SAVE_HAND_OVER, error) &&
                  rk_ask(world, &rk_entity_restored, character, rk_nil(), error);
  return restored ? character : NULL;
}

rk_entity *rk_character_join(rk_world *world, rk_value player_id, rk_value name, rk_value record,
                             rk_error *error) {
  rk_value key = shelf_key(player_id), kept = rk_retain(rk_map_find(rk_shelf(world), key));
  rk_mark mark = rk_begin(world);
  if (!rk_is_nil(kept)) {
    rk_shelf_put(world, key, rk_nil());
    await(world, player_id, rk_nil());
  }
  rk_entity *character = make(world, player_id, record, kept, error);
  if (character) {
    if (rk_shape_check(&rk_name_shape, name, NULL, NULL, NULL) &&
        (rk_is_nil(kept) || rk_is_nil(rk_get(character, &rk_player_trait)->fields[RK_PLAYER_NAME])))
      set_name(world, character, name);
    rk_character_emit(world,
                      rk_is_nil(kept) ? rk_literal("player.joined") : rk_literal("player.resumed"),
                      character);
    rk_commit(world, mark);
  } else {
    rk_rollback(world, mark);
  }
  rk_release(kept);
  rk_release(key);
  return character;
}

static bool set_connected(rk_world *world, rk_entity *character, bool connected) {
  rk_component *player = rk_get(character, &rk_player_trait);
  if (player->fields[RK_PLAYER_CONNECTED].boolean == connected) return false;
  rk_write(world, player, RK_PLAYER_CONNECTED, rk_bool(connected));
  rk_input_clear(world, character);
  if (!connected) rk_raise(world, &rk_character_dropped, character, rk_nil());
  return true;
}

void rk_character_drop(rk_world *world, rk_entity *character) {
  if (set_connected(world, character, false))
    rk_character_emit(world, rk_literal("player.dropped"), character);
}

void rk_character_resume(rk_world *world, rk_entity *character) {
  if (set_connected(world, character, true))
    rk_character_emit(world, rk_literal("player.resumed"), character);
}

rk_value rk_character_save(rk_world *world, const rk_entity *character) {
  (void)world;
  return rk_entity_save(character, RK_SAVE_PLAYER);
}

rk_value rk_character_leave(rk_world *world, rk_entity *character) {
  set_connected(world, character, false);
  rk_character_emit(world, rk_literal("player.left"), character);
  rk_world_deliver_events(world);
  /* Again, for what her carriers took while she was away, and what the handlers gave her. */
  rk_raise(world, &rk_character_dropped, character, rk_nil());
  rk_value record = rk_character_save(world, character);
  rk_entity_destroy(world, character, RK_DESPAWNED);
  return record;
}

static bool set_player_name(rk_call *call) {
  if (!rk_check_character(call->entities[0], call->error)) return false;
  set_name(call->world, call->entities[0], call->args[1]);
  return true;
}

static bool send_to_room(rk_call *call) {
  rk_value room = call->args[1], notice = rk_map();
  if (!rk_check_character(call->entities[0], call->error)) return false;
  if (!rk_is_slug(room.text, room.size))
    return rk_fail(call->error, "\"%s\" is no room's id. Use only A-Z, a-z, 0-9, _ and -.",
                   room.text);
  rk_map_set(&notice, "room", rk_retain(room));
  rk_notify(call->world, rk_literal("room.move"), notice, call->entities[0]->id);
  return true;
}

const rk_mechanic rk_players_mechanic = {
    .name = "players",
    .traits = (const rk_trait *const[]){&rk_player_trait, &awaited_trait, NULL},
    .systems = (const rk_system[]){{"players.await", 50, end_waits}, {0}},
    .topics =
        (const rk_topic[]){
            {"player.joined", "She has taken a seat.", rk_character_event},
            {"player.dropped", "Her connection is lost. Her seat is kept for a while.",
             rk_character_event},
            {"player.resumed", "She is back, after a drop or a deploy.", rk_character_event},
            {"player.left", "She is going. What its handlers write to her is still saved.",
             rk_character_event},
            {0}},
    .verbs = (const rk_verb[]){
        {"setPlayerName", set_player_name, "Changes the name that pages show for her.",
         RK_MEMBERS({"character", RK_SHAPE_ENTITY, .required = true},
                    {"name", RK_LIKE(rk_name_shape)})},
        {"sendToRoom", send_to_room, "Has her page leave this room and join another of the game.",
         RK_MEMBERS({"character", RK_SHAPE_ENTITY, .required = true},
                    {"room", RK_LIKE(rk_name_shape), .required = true})},
        {0}}};
