/* The inside of a catalog: how each trait and topic lies on the wire. catalog.c fills it in, and
 * the rest of the stream reads it. */
#pragma once

#include "base/buffer.h"
#include "world/world.h"

/* A streamed field. */
typedef struct rk_column {
  uint32_t field;
  uint32_t code; /* The step that sets it. Where it is editable, the next one edits it. */
  bool editable, owner, preview;
  double scale; /* Quanta in a unit, or 0 where everyone gets it exact. */
} rk_column;

typedef struct rk_layout {
  bool streamed, owner;
  rk_column *columns;
  size_t column_count;
} rk_layout;

/* How a member of an engine event is written: a number in its place is an id, a word, or itself. */
typedef enum rk_member_form { RK_MEMBER_PLAIN, RK_MEMBER_ENTITY, RK_MEMBER_WORD } rk_member_form;

typedef struct rk_topic_layout {
  const rk_topic *topic;
  uint32_t code;
  size_t member_count;
} rk_topic_layout;

typedef struct rk_catalog {
  rk_layout *traits; /* In rk_game_trait's order. */
  size_t trait_count;
  const rk_trait *obstacle;
  RK_ARRAY(rk_topic_layout) topics;
  rk_value topic_indices, text_words, good_words; /* Maps from a name to a number. */
  rk_buffer welcome; /* Its part of every welcome's map: keys and values, packed. */
  size_t welcome_pairs;
} rk_catalog;

rk_member_form rk_member_form_of(const rk_shape *member);

/* Returns NULL for a topic that neither the engine nor game.json declares. */
const rk_topic_layout *rk_catalog_topic(const rk_catalog *catalog, rk_value name);

/* Returns the number of the word that equals the value, or -1. */
int64_t rk_catalog_word(const rk_catalog *catalog, rk_value value);
