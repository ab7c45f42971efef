/* Finds out whether a function depends on nothing but its arguments, for world/rest.h.
 *
 * All that it can reach must be values that cannot change: numbers, text, functions, and the frozen
 * globals and libraries. Any other table rules it out. What is left is a few upvalues, which code
 * could assign, so they are compared with their first values whenever any Lua has run. */
#pragma once

#include "script/vm.h"

enum { RK_WATCHED_UPVALUES_MAX = 24 };

typedef struct rk_watched_upvalue {
  int function; /* A reference in the registry. */
  int number;
  int type;
  uint64_t bits;
} rk_watched_upvalue;

/* Zeroed, nothing is known yet. */
typedef struct rk_purity {
  bool surveyed, impure; /* The second is for ever. */
  uint64_t checked_runs; /* The VM's count of runs, at the last comparison. */
  size_t count;
  rk_watched_upvalue upvalues[RK_WATCHED_UPVALUES_MAX];
} rk_purity;

/* Call it between calls, once the VM is frozen. `function` is a reference in the registry. */
bool rk_purity_holds(rk_purity *purity, rk_vm *vm, int function);
