/* Values and worlds from JSON in a test's source, where ' stands for ". */
#pragma once

#include "mechanics/engine.h"

rk_value json(const char *text);

/* Releases the value, and fails the test unless it is that JSON. */
void expect_json(rk_value taken_value, const char *text);

/* A game with no scripts, and one open world of it. */
typedef struct bare_world {
  rk_game *game;
  rk_rules *rules;
  rk_world *world;
} bare_world;

bare_world bare_world_open(rk_value taken_document);
void bare_world_close(bare_world *opened);

/* Calls a verb with the items of a list, and answers its first result. It must succeed. */
rk_value call_verb(rk_world *world, const char *name, rk_value taken_args);
