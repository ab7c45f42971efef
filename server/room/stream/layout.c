#include "room/stream/layout.h"

rk_member_form rk_member_form_of(const rk_shape *member) {
  rk_shape_type type = rk_shape_body(member)->type;
  if (type == RK_SHAPE_ENTITY) return RK_MEMBER_ENTITY;
  return type == RK_SHAPE_TEXT || type == RK_SHAPE_RECORD ? RK_MEMBER_WORD : RK_MEMBER_PLAIN;
}

const rk_topic_layout *rk_catalog_topic(const rk_catalog *catalog, rk_value name) {
  rk_value index = rk_map_find(catalog->topic_indices, name);
  return rk_is_nil(index) ? NULL : &catalog->topics.items[(size_t)index.number];
}

int64_t rk_catalog_word(const rk_catalog *catalog, rk_value value) {
  rk_value number = rk_map_count(value) == 1 && rk_text_is(rk_map_key_at(value, 0), "cargo")
                        ? rk_map_find(catalog->good_words, rk_map_at(value, 0))
                        : rk_map_find(catalog->text_words, value);
  return (int64_t)rk_number_or(number, -1);
}
