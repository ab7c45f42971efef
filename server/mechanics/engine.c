#include "mechanics/engine.h"

#include "mechanics/abilities/abilities.h"
#include "mechanics/carrying/carrying.h"
#include "mechanics/carrying/satchels.h"
#include "mechanics/characters/characters.h"
#include "mechanics/characters/inputs.h"
#include "mechanics/hits/projectiles.h"
#include "mechanics/hits/rays.h"
#include "mechanics/mail/boards.h"
#include "mechanics/mail/letters.h"
#include "mechanics/mail/outbox.h"
#include "mechanics/navigation/walkers.h"
#include "mechanics/reach/reach.h"
#include "mechanics/resources/resources.h"
#include "mechanics/rooms/doors.h"
#include "mechanics/rooms/queues.h"
#include "mechanics/rooms/room_kinds.h"
#include "mechanics/scenes/scenes.h"
#include "mechanics/space/momentum.h"
#include "mechanics/space/space.h"
#include "mechanics/spawning/spawning.h"
#include "mechanics/stats/stats.h"
#include "mechanics/versions/versions.h"
#include "mechanics/wallet/wallet.h"
#include "mechanics/zones/zones.h"
#include "world/commands.h"
#include "world/core.h"

/* The order is that of an entry's components and of a signal's listeners: stats come before what
 * reads them, a cast lets go before holds are dropped, and spawning builds on all before it.
 */
static const rk_mechanic *const mechanics[] = {&rk_core_mechanic,
                                               &rk_events_mechanic,
                                               &rk_timers_mechanic,
                                               &rk_commands_mechanic,
                                               &rk_scenes_mechanic,
                                               &rk_space_mechanic,
                                               &rk_reach_mechanic,
                                               &rk_stats_mechanic,
                                               &rk_players_mechanic,
                                               &rk_inputs_mechanic,
                                               &rk_characters_mechanic,
                                               &rk_abilities_mechanic,
                                               &rk_reservations_mechanic,
                                               &rk_resources_mechanic,
                                               &rk_health_mechanic,
                                               &rk_wallet_mechanic,
                                               &rk_carrying_mechanic,
                                               &rk_stations_mechanic,
                                               &rk_momentum_mechanic,
                                               &rk_zones_mechanic,
                                               &rk_walkers_mechanic,
                                               &rk_spawning_mechanic,
                                               &rk_history_mechanic,
                                               &rk_rays_mechanic,
                                               &rk_projectiles_mechanic,
                                               &rk_versions_mechanic,
                                               &rk_saves_mechanic,
                                               &rk_room_kinds_mechanic,
                                               &rk_doors_mechanic,
                                               &rk_queues_mechanic,
                                               &rk_satchels_mechanic,
                                               &rk_outbox_mechanic,
                                               &rk_letters_mechanic,
                                               &rk_boards_mechanic,
                                               NULL};

rk_game *rk_engine_load(rk_value document, rk_value mods, rk_problems *problems) {
  return rk_game_create(mechanics, document, mods, problems);
}

/* Drops a key of the map at `key` in `map`, if there is one. */
static void drop_within(rk_value *map, rk_value key, rk_value dropped) {
  rk_value inner = rk_retain(rk_map_find(*map, key));
  if (rk_is_nil(inner)) return;
  rk_map_remove(&inner, dropped);
  rk_map_put(map, rk_retain(key), inner);
}

static rk_value public_scenes(rk_value scenes) {
  rk_value shown = rk_map();
  for (size_t i = 0; i < rk_map_count(scenes); i++) {
    rk_value scene = rk_retain(rk_map_at(scenes, i));
    rk_map_remove(&scene, rk_literal("spawns"));
    drop_within(&scene, rk_literal("character"), rk_literal("components"));
    rk_map_put(&shown, rk_retain(rk_map_key_at(scenes, i)), scene);
  }
  return shown;
}

rk_value rk_engine_public_document(const rk_game *game) {
  static const char *const secrets[] = {"$schema", "spawns", "spawning", "archetypes", "hooks"};
  rk_value document = rk_game_document(game), shown = rk_retain(document);
  for (size_t i = 0; i < RK_COUNT(secrets); i++)
    rk_map_remove(&shown, rk_constant_text(secrets[i]));
  drop_within(&shown, rk_literal("character"), rk_literal("components"));
  rk_value scenes = rk_map_get(document, "scenes"), declared = rk_map_get(document, "traits");
  if (!rk_is_nil(scenes)) rk_map_set(&shown, "scenes", public_scenes(scenes));
  rk_value traits = rk_retain(declared);
  for (size_t i = 0; i < rk_map_count(declared); i++)
    if (rk_text_is(rk_map_get(rk_map_at(declared, i), "stream"), "none"))
      drop_within(&traits, rk_map_key_at(declared, i), rk_literal("fields"));
  if (!rk_is_nil(traits)) rk_map_set(&shown, "traits", traits);
  return shown;
}

static rk_value dump_entity(const rk_entity *entity) {
  rk_value dump = rk_map(), traits = rk_map();
  for (size_t i = 0; i < entity->traits.count; i++) {
    const rk_component *component = entity->traits.items[i].component;
    rk_value fields = rk_map();
    for (size_t j = 0; j < component->trait->field_count; j++)
      rk_map_put(&fields, rk_text(component->trait->fields[j].name),
                 rk_retain(component->fields[j]));
    rk_map_put(&traits, rk_text(component->trait->name), fields);
  }
  rk_map_set(&dump, "id", rk_ref(entity->id));
  rk_map_set(&dump, "kind", rk_retain(entity->kind));
  rk_map_set(&dump, "tags", rk_retain(entity->tags));
  rk_map_set(&dump, "traits", traits);
  return dump;
}

rk_value rk_engine_dump(rk_world *world) {
  rk_value dump = rk_map(), entities = rk_list();
  RK_EACH (entity, world, NULL) rk_list_push(&entities, dump_entity(entity));
  rk_map_set(&dump, "entities", entities);
  rk_map_set(&dump, "tick", rk_number((double)rk_world_tick(world)));
  rk_map_set(&dump, "world", dump_entity(rk_world_entity(world)));
  return dump;
}
