/* Writes rooms' recordings to files, on a thread of its own. Play matters more than its recording:
 * where the disk is slow, failing or nearly full, a recording stops and the log says so. */
#pragma once

#include "daemon/log.h"
#include "keeper/keeper.h"

enum {
  RK_RECORDER_QUEUE_BYTES_MAX = 64 * 1024 * 1024,
  RK_RECORDER_SPARE_BYTES = 512 * 1024 * 1024, /* Or a tenth of the disk, if that is less. */
};

typedef struct rk_recorder rk_recorder;

/* Makes the folder if need be. NULL where it cannot be written to. */
rk_recorder *rk_recorder_create(const char *folder, rk_logger *logger, rk_error *error);

/* Waits until all is written. Destroy the keeper first. */
void rk_recorder_destroy(rk_recorder *recorder);

/* For the keeper's `record` hook. It never waits for the disk. */
void rk_recorder_write(rk_recorder *recorder, const rk_room *room, const uint8_t *bytes,
                       size_t size);
