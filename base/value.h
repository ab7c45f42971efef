/* The one data model under game.json, traits, payloads, saves and the wire: JSON's types, an
 * entity's id, and a borrowed function.
 *
 * A value is 16 bytes and is passed by value. Text, lists and maps are shared by a count of
 * references, on one thread. A shared one never changes: the functions that write take the address
 * of a value that the caller owns, and copy it first if anyone else holds it.
 *
 * Ownership: what makes a value gives it to the caller, who releases it. What reads one lends it
 * for as long as its container stands unchanged. A parameter is borrowed unless it is "taken". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An entity's number, written "e12". No two entities of a room ever share one; 0 is the world. */
typedef uint64_t rk_id;

typedef enum rk_type {
  RK_NIL,
  RK_BOOL,
  RK_NUMBER,
  RK_ENTITY,
  RK_FUNCTION, /* Only ever a verb's argument, and only for that call. */
  RK_TEXT,
  RK_LIST,
  RK_MAP,
} rk_type;

typedef struct rk_value {
  uint8_t type;
  bool counted;  /* It holds a reference. Literals and empty containers hold none. */
  bool either;   /* An empty map that was a Lua table, and so may have meant a list. */
  uint32_t size; /* Bytes of text, items of a list, or pairs of a map. */
  union {
    bool boolean;
    double number;
    rk_id entity;
    const struct rk_callback *function;
    const char *text; /* UTF-8. A NUL follows it, and it may hold others. */
    struct rk_items *items;
  };
} rk_value;

/* A list's items, or a map's keys and values in turn, in the byte order of the keys. */
typedef struct rk_items {
  size_t references, capacity;
  rk_value *first; /* Past the start of `slots` once items have left from the front. */
  rk_value slots[];
} rk_items;

/* Initialisers, for constant tables. */
// clang-format off
#define RK_BOOL_INIT(value) {.type = RK_BOOL, .boolean = (value)}
#define RK_NUMBER_INIT(value) {.type = RK_NUMBER, .number = (value)}
#define RK_TEXT_INIT(literal) {.type = RK_TEXT, .size = sizeof("" literal) - 1, .text = (literal)}
#define RK_LIST_INIT {.type = RK_LIST}
#define RK_MAP_INIT {.type = RK_MAP}
// clang-format on

/* None of these allocates, so none needs releasing until it is written to. */
#define rk_literal(literal) ((rk_value)RK_TEXT_INIT(literal))
static inline rk_value rk_nil(void) { return (rk_value){.type = RK_NIL}; }
static inline rk_value rk_bool(bool value) { return (rk_value)RK_BOOL_INIT(value); }
static inline rk_value rk_number(double value) { return (rk_value)RK_NUMBER_INIT(value); }
static inline rk_value rk_ref(rk_id id) { return (rk_value){.type = RK_ENTITY, .entity = id}; }
static inline rk_value rk_list(void) { return (rk_value)RK_LIST_INIT; }
static inline rk_value rk_map(void) { return (rk_value)RK_MAP_INIT; }

/* rk_literal, for text that lasts as long as the program and is no literal at this place. */
rk_value rk_constant_text(const char *text);

/* Copies. Whoever reads from outside checks the bytes with rk_is_utf8 first. */
rk_value rk_text(const char *text);
rk_value rk_text_sized(const char *bytes, size_t size);

/* Text keeps its count of references just before its bytes. */
static inline size_t *rk_references(rk_value counted) {
  return counted.type == RK_TEXT ? (size_t *)(void *)counted.text - 1 : &counted.items->references;
}

void rk_free_value(rk_value unreferenced);

static inline rk_value rk_retain(rk_value value) {
  if (value.counted) ++*rk_references(value);
  return value;
}

static inline void rk_release(rk_value value) {
  if (value.counted && --*rk_references(value) == 0) rk_free_value(value);
}

/* Releases what `slot` held, and takes `value` into it. */
void rk_replace(rk_value *slot, rk_value value);

/* Lua cannot tell an empty list from an empty map, so each passes for the other. */
static inline bool rk_is_list(rk_value value) {
  return value.type == RK_LIST || (value.type == RK_MAP && value.size == 0);
}
static inline bool rk_is_map(rk_value value) {
  return value.type == RK_MAP || (value.type == RK_LIST && value.size == 0);
}
static inline bool rk_is_nil(rk_value value) { return value.type == RK_NIL; }
static inline bool rk_text_is(rk_value value, const char *text) {
  return value.type == RK_TEXT && value.text[0] == text[0] && value.size == strlen(text) &&
         memcmp(value.text, text, value.size) == 0;
}

/* Readers take any value, and answer 0, nil or the fallback for one of another type. */
static inline double rk_number_or(rk_value value, double fallback) {
  return value.type == RK_NUMBER ? value.number : fallback;
}
static inline bool rk_bool_or(rk_value value, bool fallback) {
  return value.type == RK_BOOL ? value.boolean : fallback;
}
static inline const char *rk_text_or(rk_value value, const char *fallback) {
  return value.type == RK_TEXT ? value.text : fallback;
}
static inline size_t rk_list_count(rk_value list) { return list.type == RK_LIST ? list.size : 0; }
static inline rk_value rk_list_at(rk_value list, size_t index) {
  return index < rk_list_count(list) ? list.items->first[index] : rk_nil();
}
static inline size_t rk_map_count(rk_value map) { return map.type == RK_MAP ? map.size : 0; }
static inline rk_value rk_map_key_at(rk_value map, size_t index) {
  return index < rk_map_count(map) ? map.items->first[2 * index] : rk_nil();
}
static inline rk_value rk_map_at(rk_value map, size_t index) {
  return index < rk_map_count(map) ? map.items->first[2 * index + 1] : rk_nil();
}
rk_value rk_map_find(rk_value map, rk_value key);
static inline rk_value rk_map_get(rk_value map, const char *key) {
  return rk_map_find(map, (rk_value){.type = RK_TEXT, .size = (uint32_t)strlen(key), .text = key});
}
bool rk_map_has(rk_value map, rk_value key);
bool rk_list_has(rk_value list, rk_value item);

/* Writers. Nil, or an empty container of the other type, counts as an empty one. */
void rk_list_push(rk_value *list, rk_value taken_item);

/* Puts `count` items, which it retains, in place of `removed` items from `at`. Removing from
 * either end, and adding at the back, cost what changed. */
void rk_list_splice(rk_value *list, size_t at, size_t removed, const rk_value *items, size_t count);
rk_value rk_list_slice(rk_value list, size_t at, size_t count);

/* A map may hold nil, which is JSON's null. */
void rk_map_put(rk_value *map, rk_value taken_key, rk_value taken_value);
#define rk_map_set(map, literal_key, taken_value)                                                  \
  rk_map_put(map, rk_literal(literal_key), taken_value)
void rk_map_remove(rk_value *map, rk_value key);

/* Builds a map from `count` keys and values in turn, in any order, and takes them all. Of equal
 * keys one is kept. Use it for a map of unknown size: rk_map_put is quadratic out of order. */
rk_value rk_map_from_pairs(rk_value *taken_pairs, size_t count);

/* JSON merge patch (RFC 7396), except that an empty container laid over a list empties it, and one
 * laid over a map leaves it be. */
rk_value rk_merge_patch(rk_value target, rk_value patch);

/* The slow path of the next two. */
bool rk_equal_deeply(rk_value a, rk_value b, bool strict);

/* Deep. Empty containers are equal, and so are 0 and -0. */
static inline bool rk_equal(rk_value a, rk_value b) {
  return a.type == RK_NUMBER ? b.type == RK_NUMBER && a.number == b.number
                             : rk_equal_deeply(a, b, false);
}

/* rk_equal, for telling whether a value has changed: an empty list is not an empty map. */
static inline bool rk_same(rk_value a, rk_value b) {
  return a.type == RK_NUMBER ? b.type == RK_NUMBER && a.number == b.number
                             : rk_equal_deeply(a, b, true);
}

/* Equal values hash alike, on any host. */
uint64_t rk_hash(uint64_t seed, rk_value value);

/* The order of a map's keys. */
int rk_text_compare(rk_value a, rk_value b);

/* The size of the value as compact JSON. It stops counting soon after `bytes_max`. */
size_t rk_json_bytes(rk_value value, size_t bytes_max);

/* The size by which records are limited: each text's bytes, and this many more for every key and
 * value, however much of it is shared. */
enum { RK_VALUE_WEIGHT_BYTES = 16 };
uint64_t rk_weight(rk_value value);

/* "a number", "text", "a list": for messages. */
const char *rk_type_words(rk_value value);
