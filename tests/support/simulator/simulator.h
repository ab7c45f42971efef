/* The crash simulator. Several real keepers share one real store, on a simulated
 * clock. Players trade, drop, hop and respawn. Requests fail, are rejected, stall, land with their
 * answer lost, or land long after they were given up; hosts freeze, hand over and die. A run is a
 * function of its seed alone. */
#pragma once

#include "tests/support/bazaar.h"

/* The known-bad protocols are made here, by rewriting requests on their way to the store. The
 * product has no switch for them. */
typedef enum sim_protocol {
  SIM_SOUND,
  SIM_LEAVER_ALONE,    /* Her record is written at once, and her room's a moment later. */
  SIM_LEAVER_LEFT_OUT, /* She is released with her record as it was. */
  SIM_EPOCH_IGNORED,   /* A checkpoint is written even though its room was fenced. */
} sim_protocol;

typedef struct sim_totals {
  uint64_t crashes, freezes, hand_overs, outages;
  uint64_t failed, stalled, answers_lost, landed_late; /* Requests. */
  uint64_t claims_rejected, admissions_rejected, commits_rejected;
  uint64_t checkpoints, fenced, ticks, pauses;
  uint64_t joins, hops, drops, relays, pledges, resent;
  uint64_t audits, simulated_ms;
} sim_totals;

typedef struct sim_def {
  const bazaar *game;
  sim_protocol protocol;
  const char *postgres_url; /* Its schema `roomkeep` is dropped. NULL for SQLite in memory. */
  uint64_t seed, crashes;
} sim_def;

/* Plays until that many hosts have died, then stops the faults and waits for every player to be
 * back in. Adds to `totals`. The error starts with the seed. */
bool sim_run(const sim_def *def, sim_totals *totals, rk_error *error);
