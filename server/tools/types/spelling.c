#include "tools/types/spelling.h"

#include <ctype.h>

bool rk_spell_is_optional(const rk_shape *member, rk_flow flow) {
  return !member->required && (flow == RK_FLOW_IN || rk_is_nil(member->fallback));
}

bool rk_spell_is_identifier(const char *name) {
  for (const char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_') return false;
  return name[0] != '\0' && !isdigit((unsigned char)name[0]);
}

void rk_spell_type_name(rk_buffer *out, const char *name) {
  bool starts_word = true;
  for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
    if (isalnum(*at)) rk_buffer_printf(out, "%c", starts_word ? toupper(*at) : *at);
    starts_word = !isalnum(*at);
  }
}

void rk_spell_string(rk_buffer *out, const char *text) {
  rk_buffer_printf(out, "\"");
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    rk_buffer_printf(out, *at < ' ' || *at == '"' || *at == '\\' ? "\\x%02x" : "%c", *at);
  rk_buffer_printf(out, "\"");
}

void rk_spell_names(rk_buffer *out, rk_value names, const char *none) {
  if (rk_map_count(names) == 0) rk_buffer_printf(out, "%s", none);
  for (size_t i = 0; i < rk_map_count(names); i++) {
    if (i > 0) rk_buffer_printf(out, " | ");
    rk_spell_string(out, rk_map_key_at(names, i).text);
  }
}

void rk_spell_choices(rk_buffer *out, const char *const *choices) {
  for (size_t i = 0; choices[i]; i++) {
    if (i > 0) rk_buffer_printf(out, " | ");
    rk_spell_string(out, choices[i]);
  }
}

const char *rk_spell_doc(const rk_shape *shape) {
  while (!shape->doc && shape->type == RK_SHAPE_LIKE) shape = shape->item;
  return shape->doc;
}

const char *rk_spell_trait(const rk_game *game, const rk_trait *trait) {
  bool marked = trait->name[0] == '$' && !rk_game_find_trait(game, trait->name + 1);
  return marked ? trait->name + 1 : trait->name;
}
