/* A game's code: what its scripts registered, and the order of every system. Rules hold no state,
 * so all rooms of a game share them, and a world may be given others between ticks. */
#pragma once

#include "world/game.h"

typedef struct rk_rules rk_rules;

typedef struct rk_system_def {
  const char *name;
  rk_callback callback;
  rk_value before, after; /* Lists of systems' names, or nil. */
  double every_seconds;   /* 0 runs it in every tick. */
  bool predicted;
  const rk_trait *each; /* Where set, it runs once for each entity with the trait, given that. */

  /* Where set, the system may rest: see rest.h. It is given the callback's context, between calls.
   * It returns true only if every variable that the code can reach is as it was each earlier time
   * that it returned true. */
  bool (*is_pure)(void *context);
} rk_system_def;

/* The game, and every callback's context, must outlive the rules. */
rk_rules *rk_rules_create(const rk_game *game);
void rk_rules_destroy(rk_rules *rules);

/* `key` is nil for a point that takes none. */
bool rk_rules_add(rk_rules *rules, const rk_rule_point *point, rk_value key, rk_callback callback,
                  rk_error *error);
bool rk_rules_add_system(rk_rules *rules, const rk_system_def *def, rk_error *error);

/* Orders the systems; call it once, after the last is added. A page has only the predicted ones,
 * so with `partial` a name that is missing is passed over. On failure `culprit` is the name of the
 * system whose `before` or `after` cannot be met. */
bool rk_rules_seal(rk_rules *rules, bool partial, const char **culprit, rk_error *error);

/* Gives the caller the names of the sealed systems that pages run, the engine's too, in order. */
rk_value rk_rules_predicted_order(const rk_rules *rules);

/* Puts a page's sealed systems in the room's order, which systems that it lacks may have shaped. */
void rk_rules_follow(rk_rules *rules, rk_value order);

/* The callbacks at a key, as registered; NULL past the last. */
const rk_callback *rk_rules_find(const rk_rules *rules, const rk_rule_point *point, rk_value key,
                                 size_t index);

/* The keys registered at a point, as a map's. */
rk_value rk_rules_keys(const rk_rules *rules, const rk_rule_point *point);

/* Names the code that the rules were made from. A world that is given rules with another stamp
 * forgets which of the old ones it had suspended. */
void rk_rules_stamp(rk_rules *rules, uint64_t stamp);

/* Notes that the game emits the topic itself. Where the engine took the name later, it must yield.
 */
void rk_rules_claim_topic(rk_rules *rules, rk_value topic);
bool rk_rules_have_claimed(const rk_rules *rules, rk_value topic);

/* Notes that the scripts use `seenBy`, so that a world keeps a history before the first shot. */
void rk_rules_note_looking_back(rk_rules *rules);
bool rk_rules_look_back(const rk_rules *rules);

/* One place in a tick's order: an engine's system, or a game's. */
typedef struct rk_step {
  const char *name;
  void (*run)(rk_world *world);
  rk_system_def def; /* Where `run` is NULL. */
  bool predicted;
} rk_step;

/* The sealed systems, in the order in which they run. */
const rk_step *rk_rules_steps(const rk_rules *rules, size_t *count);

const rk_game *rk_rules_game(const rk_rules *rules);
bool rk_rules_have_same_stamp(const rk_rules *a, const rk_rules *b);
