/* A world into a room's save and out of it: `{clock, world, entities, characters, handOver}`. */
#include "mechanics/carrying/carrying.h"
#include "mechanics/characters/characters.h"
#include "mechanics/engine.h"
#include "mechanics/scenes/scenes.h"
#include "mechanics/wallet/wallet.h"
#include "schema/id_map.h"
#include "world/state.h"

static const rk_shape save_shape = {
    .type = RK_SHAPE_RECORD,
    .members =
        RK_MEMBERS({"clock", RK_LIKE(rk_saved_clock_shape), .required = true},
                   {"world", RK_LIKE(rk_saved_entity_shape), .required = true},
                   {"entities", RK_SHAPE_LIST, .required = true, .item = &rk_saved_entity_shape},
                   {"characters", RK_LIKE(rk_saved_characters_shape), .required = true},
                   {"handOver", RK_SHAPE_BOOL})};

rk_value rk_engine_save(rk_world *world, bool hand_over) {
  rk_error error;
  if (!rk_world_audit(world, &error)) rk_bug(error.message, __FILE__, __LINE__);
  if (!hand_over && !rk_game_room(rk_world_game(world))->save_world) return rk_nil();
  rk_save_part part = hand_over ? RK_SAVE_HAND_OVER : RK_SAVE_ROOM;
  rk_value save = rk_map(), entities = rk_list();
  RK_EACH (entity, world, NULL)
    if (!entity->personal) rk_list_push(&entities, rk_entity_save(entity, part));
  rk_map_set(&save, "characters", rk_characters_save(world, hand_over));
  rk_map_set(&save, "clock", rk_clock_save(world));
  rk_map_set(&save, "entities", entities);
  if (hand_over) rk_map_set(&save, "handOver", rk_bool(true));
  rk_map_set(&save, "world", rk_entity_save(rk_world_entity(world), part));
  return save;
}

/* The world first, then every other saved entity, wherever it is kept. */
static rk_value everyone_in(rk_value save) {
  rk_value all = rk_list(), world = rk_map_get(save, "world"), shelf = rk_saved_shelf(world);
  rk_value entities = rk_map_get(save, "entities"), characters = rk_map_get(save, "characters");
  rk_list_push(&all, rk_retain(world));
  for (size_t i = 0; i < rk_list_count(entities); i++)
    rk_list_push(&all, rk_retain(rk_list_at(entities, i)));
  for (size_t i = 0; i < rk_map_count(shelf); i++)
    rk_list_push(&all, rk_retain(rk_map_at(shelf, i)));
  for (size_t i = 0; i < rk_list_count(characters); i++)
    rk_list_push(&all, rk_retain(rk_map_get(rk_list_at(characters, i), "entity")));
  return all;
}

static bool check_ids(rk_value everyone, rk_value clock, rk_error *error) {
  rk_id_map seen = {0};
  double next_id = rk_map_get(clock, "nextId").number;
  bool sound = true;
  for (size_t i = 1; sound && i < rk_list_count(everyone); i++) {
    double id = rk_number_or(rk_map_get(rk_list_at(everyone, i), "id"), 0);
    sound = (id >= 1 && id < next_id && !rk_id_map_get(&seen, (rk_id)id)) ||
            rk_fail(error, "the saved entity e%.0f has an id that is not its own.", id);
    if (sound) rk_id_map_put(&seen, (rk_id)id, &seen);
  }
  rk_id_map_free(&seen);
  return sound;
}

static bool count_coins(rk_value everyone, double *coins, rk_error *error) {
  for (size_t i = 0; i < rk_list_count(everyone); i++) {
    double own = rk_saved_coins(rk_list_at(everyone, i));
    if (own < 0) return rk_fail(error, "a saved wallet is damaged.");
    *coins += own;
  }
  return true;
}

bool rk_engine_verify_save(rk_value save, rk_value *totals, rk_error *error) {
  static const rk_vocabulary no_names = {0};
  rk_value goods = rk_map(), everyone = rk_nil();
  double coins = 0;
  bool sound = rk_is_nil(save);
  if (!sound && rk_shape_accepts(&save_shape, save, &no_names, "save", error)) {
    everyone = everyone_in(save);
    sound = check_ids(everyone, rk_map_get(save, "clock"), error) &&
            count_coins(everyone, &coins, error) &&
            rk_carrying_verify(rk_map_get(save, "world"), everyone, &goods, error);
  }
  if (sound && totals) {
    *totals = rk_map();
    rk_map_set(totals, "coins", rk_number(coins));
    rk_map_set(totals, "goods", rk_retain(goods));
  }
  rk_release(goods);
  rk_release(everyone);
  return sound;
}

double rk_engine_player_coins(rk_value record) { return rk_saved_coins(record); }

static bool restore(rk_world *world, rk_value save, bool hand_over, rk_error *error) {
  rk_entity *self = rk_world_entity(world);
  double ratio = rk_clock_restore(world, rk_map_get(save, "clock"));
  /* What a hand-over adds is counted in the old ticks, and is not worth converting. */
  hand_over = hand_over && ratio == 1;
  if (!rk_entity_restore(world, self, rk_map_get(save, "world"),
                         hand_over ? RK_SAVE_HAND_OVER : RK_SAVE_ROOM, error) ||
      !rk_ask(world, &rk_entity_restored, self, rk_nil(), error))
    return false;
  if (ratio != 1) rk_raise(world, &rk_ticks_rescaled, self, rk_number(ratio));
  rk_scene_open(world);
  rk_characters_restore(world, rk_map_get(save, "characters"), hand_over);
  rk_value opening = rk_retain(save);
  rk_map_set(&opening, "handOver", rk_bool(hand_over));
  bool opened = rk_ask(world, &rk_world_opens, self, opening, error);
  rk_release(opening);
  return opened;
}

bool rk_engine_open(rk_world *world, rk_value save, double seconds_away, rk_error *error) {
  const rk_game *game = rk_world_game(world);
  if (!rk_engine_verify_save(save, NULL, error)) return false;
  bool hand_over =
      rk_bool_or(rk_map_get(save, "handOver"), false) && seconds_away <= rk_hand_over_seconds(game);
  bool restored = !rk_is_nil(save) && (hand_over || rk_game_room(game)->save_world);
  if (restored) {
    rk_world_set_seconds_away(world, seconds_away);
    if (!restore(world, save, hand_over, error)) return false;
  } else {
    rk_scene_open(world);
    if (!rk_ask(world, &rk_world_opens, rk_world_entity(world), rk_nil(), error)) return false;
  }
  if (!rk_world_audit(world, error)) return false;
  rk_value event = rk_map();
  rk_map_set(&event, "restored", rk_bool(restored));
  rk_emit(world, rk_literal("room.opened"), event);
  rk_world_deliver_events(world);
  return true;
}
