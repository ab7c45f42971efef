#include "mechanics/spawning/places.h"

#include "mechanics/characters/away.h"
#include "mechanics/space/space.h"
#include "mechanics/zones/zones.h"
#include "world/agenda.h"
#include "world/state.h"

/* The entry's `place`, and the point that came of it. */
enum { PLACE, POINT };
static const rk_shape fields[] = {
    {"place", RK_LIKE(rk_tick_shape)}, {"point", RK_LIKE(rk_point_shape)}, {0}};
const rk_trait rk_placed_trait = {"$placed", RK_FIELDS(fields), .stream = RK_STREAM_NONE,
                                  .saved = true, .hidden = true};

static rk_value point_beside(const rk_entity *entity, rk_value offset) {
  const rk_component *transform = entity ? rk_get(entity, &rk_transform_trait) : NULL;
  rk_value point = rk_nil();
  for (size_t axis = RK_X; transform && axis <= RK_Z; axis++)
    rk_list_push(&point, rk_number(transform->fields[axis].number +
                                   rk_number_or(rk_list_at(offset, axis), 0)));
  return point;
}

rk_value rk_place_work_out(rk_world *world, rk_value at) {
  if (at.type == RK_LIST) return rk_retain(at);
  if (!rk_is_nil(rk_map_get(at, "zone"))) return rk_zone_point(world, rk_map_get(at, "zone"));
  return point_beside(rk_entity_resolve(world, rk_map_get(at, "entity")), rk_map_get(at, "offset"));
}

bool rk_place_is_awaited(rk_world *world, rk_value at) {
  rk_value zone = rk_map_get(at, "zone"), anchor = rk_map_get(at, "entity"),
           shelf = rk_shelf(world);
  if (!rk_is_nil(zone))
    return !rk_names_have(rk_game_vocabulary(rk_world_game(world)), "zone", zone);
  if (rk_is_nil(anchor) || rk_entity_resolve(world, anchor)) return false;
  if (anchor.type != RK_ENTITY) return true;
  /* A handle comes back to life only with its player, or from the shelf. */
  for (size_t i = 0; i < rk_map_count(shelf); i++)
    if (rk_equal(rk_map_get(rk_map_at(shelf, i), "id"), rk_number((double)anchor.entity)))
      return true;
  return rk_character_is_away(world, anchor.entity);
}

void rk_place_note(rk_world *world, rk_entity *entity, const rk_authored *authored) {
  rk_component *placed = rk_attach(world, entity, &rk_placed_trait);
  rk_write(world, placed, PLACE, rk_number(authored->place));
  rk_write(world, placed, POINT, point_beside(entity, rk_nil()));
}

static bool stands_at(const rk_entity *entity, rk_value point) {
  rk_value own = point_beside(entity, rk_nil());
  bool same = rk_equal(own, point);
  rk_release(own);
  return same;
}

void rk_place_follow(rk_world *world, rk_entity *entity, const rk_authored *authored) {
  rk_value at = rk_map_get(authored->entry, "at");
  const rk_component *placed = rk_get(entity, &rk_placed_trait),
                     *transform = rk_get(entity, &rk_transform_trait);
  if (!transform ||
      (placed ? rk_equal(placed->fields[PLACE], rk_number(authored->place)) : at.type == RK_LIST))
    return;
  bool unmoved = placed ? stands_at(entity, placed->fields[POINT])
                        : !(transform->written & (1U << RK_X | 1U << RK_Y | 1U << RK_Z));
  if (!unmoved && (placed || rk_is_nil(rk_map_get(at, "entity")))) return;
  rk_value point = rk_place_work_out(world, at);
  if (unmoved && !rk_is_nil(point)) rk_teleport(world, entity, point);
  /* With no note of its place, one that stands just beside its anchor counts as unmoved. */
  if (!rk_is_nil(point) && (unmoved || stands_at(entity, point)))
    rk_place_note(world, entity, authored);
  rk_release(point);
}
