#include "saves/postgres_batch.h"

/* Not rk_json_write_text, which mends bad UTF-8: two ids could then become one. The database
 * rejects such bytes instead. */
void rk_pg_put_text(rk_buffer *json, const char *before, const char *text) {
  rk_buffer_printf(json, "%s\"", before);
  for (; *text; text++) {
    if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
      rk_buffer_printf(json, "\\u%04x", (unsigned)*text);
    else
      rk_buffer_append(json, text, 1);
  }
  rk_buffer_append(json, "\"", 1);
}

void rk_pg_put_flag(rk_buffer *json, const char *name, bool set) {
  if (set) rk_buffer_printf(json, ",\"%s\":true", name);
}

void rk_pg_put_record(rk_pg_batch *batch, rk_buffer record) {
  rk_buffer_printf(&batch->json, ",\"at\":%zu,\"size\":%zu", batch->records.size, record.size);
  rk_buffer_append(&batch->records, record.bytes, record.size);
}

const cJSON *rk_pg_member(const cJSON *object, const char *key) {
  return cJSON_GetObjectItemCaseSensitive(object, key);
}

uint64_t rk_pg_whole(const cJSON *number) {
  bool fits = cJSON_IsNumber(number) && number->valuedouble >= 0 && number->valuedouble < 0x1p63;
  return fits ? (uint64_t)number->valuedouble : 0;
}

const char *rk_pg_text_member(const cJSON *object, const char *key) {
  const char *text = cJSON_GetStringValue(rk_pg_member(object, key));
  return text ? text : "";
}
