/* A mechanic is one constant table of what it adds to the engine. The world knows none by name,
 * and mechanics that must not know each other meet through signals. Each array ends with a zeroed
 * item, and any part may be left out. */
#pragma once

#include "world/verb_def.h"

typedef struct rk_game rk_game;

/* Where the engine's systems stand in a tick, lowest first. */
enum { RK_ORDER_TIMERS = 400, RK_ORDER_GAME = 600 };

typedef struct rk_system {
  const char *name;
  int order;
  void (*run)(rk_world *world);
  bool predicted; /* A page runs it too. */
} rk_system;

/* A call between mechanics, known by its address. Listeners run at once, in the mechanics' order,
 * inside the raiser's transaction. One that fails stops the rest, and the raiser says what then. */
typedef struct rk_signal {
  const char *name;
} rk_signal;

typedef struct rk_listener {
  const rk_signal *signal;
  bool (*hear)(rk_world *world, rk_entity *entity, rk_value value, rk_error *error);
} rk_listener;

bool rk_ask(rk_world *world, const rk_signal *signal, rk_entity *entity, rk_value value,
            rk_error *error);

/* For a signal whose listeners cannot fail. */
void rk_raise(rk_world *world, const rk_signal *signal, rk_entity *entity, rk_value value);

/* The entity is about to go. The value is an rk_going. */
extern const rk_signal rk_entity_going;

/* An event that the engine emits. */
typedef struct rk_topic {
  const char *name;
  const char *doc;
  const rk_shape *members;
  bool local; /* Pages are never sent it. */

  /* Where set, it runs after the game's handlers. Scripts can emit any topic, with any payload. */
  void (*then)(rk_world *world, rk_value payload);

  /* Games may have had the name first, so its mechanic asks rk_rules_have_claimed. */
  bool yields;
} rk_topic;

/* A function of `game` with which a script registers code: `game.timer(name, fn)`. */
typedef struct rk_rule_point {
  const char *name;
  const char *doc;
  const rk_shape *key;     /* Its first parameter, or NULL where it takes only the function. */
  bool single;             /* One function to a key. */
  const rk_shape *params;  /* The function's, after `world`. For declarations only. */
  const rk_shape *results; /* The same. */
  bool custom;             /* Its function of `game` has another form, and is declared by hand. */
} rk_rule_point;

typedef struct rk_mechanic {
  const char *name;
  const rk_shape *settings;           /* Its keys of game.json. */
  const rk_shape *character_settings; /* Its keys of `character`. */
  const rk_trait *const *traits;
  const rk_system *systems;
  const rk_verb *verbs;
  const rk_topic *topics;
  const rk_rule_point *rule_points;
  const rk_listener *listeners;

  /* Loading a game takes two passes, so that `check` reports every problem at once. Both may meet
   * values of any type: a game with a problem is never run. `declare` adds names and traits;
   * `configure` runs after the shapes have been checked, and checks what they cannot say. */
  size_t config_bytes; /* Zeroed, for each game: see rk_game_config. */
  void (*declare)(rk_game *game, rk_problems *problems);
  void (*configure)(rk_game *game, rk_problems *problems);
  void (*free_config)(void *config);

  /* What it derives from a world to go faster. State never lives here. */
  size_t cache_bytes; /* Zeroed, for each world: see rk_world_cache. */
  void (*free_cache)(void *cache);
  void (*tidy)(rk_world *world); /* After each tick, on a page too. It writes no state. */

  /* The living entity that an entry's id names. */
  rk_entity *(*find)(rk_world *world, rk_value name);

  /* Checks its invariants, such as the ledger. */
  bool (*audit)(rk_world *world, rk_error *error);
} rk_mechanic;
