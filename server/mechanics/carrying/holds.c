#include "mechanics/carrying/holds.h"

#include "mechanics/characters/characters.h"
#include "world/agenda.h"

/* An agenda. A character is a number here and not a handle, since a hold is for this visit only. */
static const rk_shape fields[] = {
    {"waiting", RK_SHAPE_LIST, .fallback = RK_LIST_INIT,
     .item = RK_ITEM(.type = RK_SHAPE_RECORD,
                     .members = RK_MEMBERS({"character", RK_LIKE(rk_tick_shape), .required = true},
                                           {"due", RK_LIKE(rk_tick_shape), .required = true}))},
    {0}};
const rk_trait rk_holds_trait = {"$holds", RK_FIELDS(fields), .stream = RK_STREAM_NONE,
                                 .handed_over = true, .hidden = true};

static rk_id character_at(const rk_component *holds, size_t index) {
  return (rk_id)rk_map_get(rk_list_at(holds->fields[0], index), "character").number;
}

void rk_hold_cancel(rk_world *world, rk_id character) {
  rk_component *holds = rk_get(rk_world_entity(world), &rk_holds_trait);
  for (size_t i = 0; holds && i < rk_list_count(holds->fields[0]); i++) {
    if (character_at(holds, i) != character) continue;
    rk_release(rk_agenda_take(world, holds, 0, i));
    return;
  }
}

void rk_hold_start(rk_world *world, rk_id character, uint64_t ticks) {
  rk_hold_cancel(world, character);
  rk_value hold = rk_map();
  rk_map_set(&hold, "character", rk_number((double)character));
  rk_agenda_add(world, rk_attach(world, rk_world_entity(world), &rk_holds_trait), 0,
                rk_world_tick(world) + ticks, hold);
}

void rk_holds_tend(rk_world *world, void (*expire)(rk_world *world, rk_id character)) {
  rk_component *holds = rk_get(rk_world_entity(world), &rk_holds_trait);
  if (!holds) return;
  for (size_t i = 0; i < rk_list_count(holds->fields[0]);) {
    rk_id id = character_at(holds, i);
    const rk_entity *character = rk_entity_find(world, id);
    const rk_component *player = character ? rk_get(character, &rk_player_trait) : NULL;
    bool is_back = character && (!player || player->fields[RK_PLAYER_CONNECTED].boolean);
    if (!is_back && !rk_agenda_is_due(world, holds, 0, i)) {
      i++;
      continue;
    }
    rk_release(rk_agenda_take(world, holds, 0, i));
    if (!is_back) expire(world, id);
  }
  if (rk_list_count(holds->fields[0]) == 0)
    rk_detach(world, rk_world_entity(world), &rk_holds_trait);
}
