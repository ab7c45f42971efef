#include "world/mechanic.h"

#include "world/world_data.h"

bool rk_ask(rk_world *world, const rk_signal *signal, rk_entity *entity, rk_value value,
            rk_error *error) {
  for (const rk_mechanic *const *mechanic = world->def.game->mechanics; *mechanic; mechanic++)
    for (const rk_listener *each = (*mechanic)->listeners; each && each->signal; each++)
      if (each->signal == signal && !each->hear(world, entity, value, error)) return false;
  return true;
}

void rk_raise(rk_world *world, const rk_signal *signal, rk_entity *entity, rk_value value) {
  rk_error error;
  RK_ASSERT(rk_ask(world, signal, entity, value, &error));
}
