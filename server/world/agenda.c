#include "world/agenda.h"

#include "schema/limits.h"

#include <math.h>

const rk_shape rk_tick_shape = {.type = RK_SHAPE_NUMBER, .whole = true, .max = RK_WHOLE_MAX};

static double due_at(rk_value agenda, size_t index) {
  return rk_number_or(rk_map_get(rk_list_at(agenda, index), "due"), INFINITY);
}

void rk_agenda_add(rk_world *world, rk_component *owner, size_t field, uint64_t due_tick,
                   rk_value taken_item) {
  size_t low = 0, high = rk_list_count(owner->fields[field]);
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (due_at(owner->fields[field], middle) <= (double)due_tick)
      low = middle + 1;
    else
      high = middle;
  }
  rk_map_set(&taken_item, "due", rk_number((double)due_tick));
  rk_splice(world, owner, field, low, 0, &taken_item, 1);
  rk_release(taken_item);
}

bool rk_agenda_is_due(const rk_world *world, const rk_component *owner, size_t field,
                      size_t index) {
  return owner && index < rk_list_count(owner->fields[field]) &&
         due_at(owner->fields[field], index) <= (double)rk_world_tick(world);
}

rk_value rk_agenda_take(rk_world *world, rk_component *owner, size_t field, size_t index) {
  rk_value item = rk_retain(rk_list_at(owner->fields[field], index));
  rk_splice(world, owner, field, index, 1, NULL, 0);
  return item;
}

void rk_agenda_rescale(rk_world *world, rk_component *owner, size_t field, double ratio) {
  if (!owner) return;
  rk_value agenda = rk_list();
  for (size_t i = 0; i < rk_list_count(owner->fields[field]); i++) {
    rk_value item = rk_retain(rk_list_at(owner->fields[field], i));
    double due = floor(due_at(owner->fields[field], i) * ratio + 0.5);
    rk_map_set(&item, "due", rk_number(fmin(due, RK_WHOLE_MAX)));
    rk_list_push(&agenda, item);
  }
  rk_write(world, owner, field, agenda);
}
