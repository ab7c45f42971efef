#include "tools/types/generators.h"

#include "loader/json.h"
#include "mechanics/spawning/spawning.h"
#include "tools/types/spelling.h"

typedef struct writer {
  const rk_vocabulary *vocabulary;
  rk_value definitions; /* Each shape that has a title, written once. */
} writer;

static rk_value describe(writer *to, const rk_shape *shape);

static void set_bounds(rk_value *schema, const rk_shape *shape, const char *min, const char *max) {
  if (!rk_shape_is_bounded(shape)) return;
  if (shape->min != 0 || shape->type == RK_SHAPE_NUMBER)
    rk_map_put(schema, rk_text(min), rk_number(shape->min));
  rk_map_put(schema, rk_text(max), rk_number(shape->max));
}

static void offer_names(const writer *to, rk_value *schema, const char *category) {
  rk_value names = category ? rk_map_get(to->vocabulary->names, category) : rk_nil();
  rk_value examples = rk_list();
  for (size_t i = 0; i < rk_map_count(names); i++)
    rk_list_push(&examples, rk_retain(rk_map_key_at(names, i)));
  if (examples.size > 0) rk_map_set(schema, "examples", examples);
}

static void describe_text(const writer *to, rk_value *schema, const rk_shape *shape) {
  rk_map_set(schema, "type", rk_literal("string"));
  set_bounds(schema, shape, "minLength", "maxLength");
  offer_names(to, schema, shape->names);
  rk_value choices = rk_list();
  for (size_t i = 0; shape->choices && shape->choices[i]; i++)
    rk_list_push(&choices, rk_text(shape->choices[i]));
  if (shape->choices) rk_map_set(schema, "enum", choices);
}

static void describe_table(writer *to, rk_value *schema, const rk_shape *shape) {
  rk_map_set(schema, "type", rk_literal("object"));
  set_bounds(schema, shape, "minProperties", "maxProperties");
  if (!shape->item) return;
  rk_value keys = describe(to, &rk_name_shape);
  offer_names(to, &keys, shape->names);
  rk_map_set(schema, "propertyNames", keys);
  rk_map_set(schema, "additionalProperties", describe(to, shape->item));
}

static void describe_record(writer *to, rk_value *schema, const rk_shape *shape) {
  rk_value properties = rk_map();
  rk_value required = rk_list();
  const rk_shape *member = NULL;
  for (size_t i = 0; (member = rk_shape_member(shape, to->vocabulary, i)); i++) {
    if (member->flags & RK_FIELD_GUARDED) continue;
    rk_map_put(&properties, rk_text(member->name), describe(to, member));
    if (member->required) rk_list_push(&required, rk_text(member->name));
  }
  rk_map_set(schema, "type", rk_literal("object"));
  rk_map_set(schema, "properties", properties);
  if (required.size > 0) rk_map_set(schema, "required", required);
  if (!shape->open) rk_map_set(schema, "additionalProperties", rk_bool(false));
}

static rk_value describe_body(writer *to, const rk_shape *shape) {
  rk_value schema = rk_map();
  rk_value choices = rk_list();
  switch (shape->type) {
    case RK_SHAPE_BOOL: rk_map_set(&schema, "type", rk_literal("boolean")); break;
    case RK_SHAPE_NUMBER:
      rk_map_set(&schema, "type", rk_text(shape->whole ? "integer" : "number"));
      set_bounds(&schema, shape, shape->above_min ? "exclusiveMinimum" : "minimum", "maximum");
      break;
    case RK_SHAPE_ENTITY: rk_map_set(&schema, "type", rk_literal("string")); break;
    case RK_SHAPE_TEXT: describe_text(to, &schema, shape); break;
    case RK_SHAPE_LIST:
      rk_map_set(&schema, "type", rk_literal("array"));
      set_bounds(&schema, shape, "minItems", "maxItems");
      if (shape->item) rk_map_set(&schema, "items", describe(to, shape->item));
      break;
    case RK_SHAPE_TABLE: describe_table(to, &schema, shape); break;
    case RK_SHAPE_RECORD: describe_record(to, &schema, shape); break;
    case RK_SHAPE_EITHER:
      for (const rk_shape *member = shape->members; member->type; member++)
        if (rk_spell_offers(member)) rk_list_push(&choices, describe(to, member));
      rk_map_set(&schema, "anyOf", choices);
      break;
    default: break;
  }
  return schema;
}

/* In draft 7 a $ref hides its siblings, so it is wrapped where a doc or a default may join it. */
static rk_value refer(writer *to, const rk_shape *shape) {
  rk_value title = rk_text(shape->title);
  if (!rk_map_has(to->definitions, title)) {
    rk_map_put(&to->definitions, rk_retain(title), rk_nil()); /* For a shape that holds itself. */
    rk_value body = describe_body(to, shape);
    rk_map_put(&to->definitions, rk_retain(title), body);
  }
  rk_release(title);
  rk_buffer pointer = {0};
  rk_buffer_printf(&pointer, "#/definitions/%s", shape->title);
  rk_value reference = rk_map();
  rk_value all = rk_list();
  rk_value schema = rk_map();
  rk_map_set(&reference, "$ref", rk_text(rk_buffer_text(&pointer)));
  rk_list_push(&all, reference);
  rk_map_set(&schema, "allOf", all);
  rk_buffer_free(&pointer);
  return schema;
}

static rk_value describe(writer *to, const rk_shape *shape) {
  const rk_shape *body = rk_shape_body(shape);
  rk_value schema = body->title ? refer(to, body) : describe_body(to, body);
  const char *doc = rk_spell_doc(shape);
  if (doc) rk_map_set(&schema, "description", rk_text(doc));
  if (!rk_is_nil(shape->fallback)) rk_map_set(&schema, "default", rk_retain(shape->fallback));
  return schema;
}

static void write_schema(const rk_game *game, const rk_shape *shape, rk_value title,
                         rk_buffer *out) {
  writer to = {rk_game_vocabulary(game), rk_map()};
  rk_value schema = describe_body(&to, rk_shape_body(shape));
  rk_map_set(&schema, "$schema", rk_literal("http://json-schema.org/draft-07/schema#"));
  rk_map_set(&schema, "title", title);
  rk_map_set(&schema, "definitions", to.definitions);
  rk_json_write(out, schema, RK_JSON_INDENTED);
  rk_buffer_printf(out, "\n");
  rk_release(schema);
}

void rk_types_write_game_schema(const rk_game *game, rk_buffer *out) {
  write_schema(game, &rk_game_shape, rk_literal("A Roomkeep game"), out);
}

void rk_types_write_mod_schema(const rk_game *game, rk_buffer *out) {
  write_schema(game, &rk_mod_shape, rk_literal("A Roomkeep mod"), out);
}
