/* A hash table from text to a value. A map that is filled out of order takes quadratic time, and a
 * room may have 100,000 entries. Zeroed, a table is empty. */
#pragma once

#include "base/id_map.h"
#include "base/value.h"

typedef struct rk_key_table {
  rk_id_map pairs;
} rk_key_table;

void rk_key_table_free(rk_key_table *table);

/* Lends the key's value, or returns nil. */
rk_value rk_key_table_get(const rk_key_table *table, rk_value key);

static inline bool rk_key_table_has(const rk_key_table *table, rk_value key) {
  return !rk_is_nil(rk_key_table_get(table, key));
}

/* Retains both. The value is not nil. */
void rk_key_table_put(rk_key_table *table, rk_value key, rk_value value);
