#include "world/trait.h"

#include <string.h>

int rk_trait_field(const rk_trait *trait, const char *name) {
  for (size_t i = 0; i < trait->field_count; i++)
    if (strcmp(trait->fields[i].name, name) == 0) return (int)i;
  return -1;
}

rk_value rk_component_view(const rk_component *component) {
  const rk_trait *trait = component->trait;
  if (trait->bare) return rk_retain(component->fields[0]);
  rk_value view = rk_map();
  for (size_t i = 0; i < trait->field_count; i++)
    if (!(trait->fields[i].flags & RK_FIELD_HIDDEN) && !rk_is_nil(component->fields[i]))
      rk_map_put(&view, rk_text(trait->fields[i].name), rk_retain(component->fields[i]));
  return view;
}
