#include "daemon/json_http.h"

#include "base/text.h"
#include "loader/json.h"

void rk_answer_json(rk_exchange *exchange, rk_value value) {
  rk_buffer json = {0};
  rk_json_write(&json, value, RK_JSON_COMPACT);
  rk_buffer_append(&json, "\n", 1);
  rk_exchange_header(exchange, "Cache-Control: no-store");
  rk_exchange_answer(exchange, 200, &(rk_body){.type = "application/json", .taken = &json});
}

static bool check_fields(rk_value object, const char *const *fields, rk_error *error) {
  if (object.type != RK_MAP) return rk_fail(error, "it must be a JSON object.");
  for (size_t i = 0; i < object.size; i++) {
    rk_nearest nearest = {.wanted = rk_map_key_at(object, i).text};
    const char *const *field = fields;
    for (; *field && !rk_text_is(rk_map_key_at(object, i), *field); field++)
      rk_nearest_offer(&nearest, *field);
    if (!*field)
      return rk_fail(error, "it has the unknown field \"%s\".%s", nearest.wanted,
                     rk_nearest_hint(&nearest));
  }
  return true;
}

bool rk_read_json_body(rk_exchange *exchange, const rk_buffer *body, const char *const *fields,
                       rk_value *object) {
  rk_error error;
  *object = rk_map();
  if (!body->size || (rk_json_read((const char *)body->bytes, body->size, object, &error) &&
                      check_fields(*object, fields, &error)))
    return true;
  rk_replace(object, rk_nil());
  rk_exchange_say(exchange, 400, "The body cannot be read: %s", error.message);
  return false;
}
