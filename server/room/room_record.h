/* A room's save as the store keeps it. It is one whole record, or it is in parts:
 *
 *   part 0           a whole save
 *   parts 1 and on   what changed, one part for each checkpoint: see mechanics/save_changes.h
 *   the record       a head, `{clock, parts, sum, charter}`, which every checkpoint writes
 *
 * The head counts the parts and sums their checksums, so one that is missing, stale or extra is
 * found. Once the changes outweigh part 0 several times, a new part 0 replaces them all. That costs
 * a fixed share of what changed, however large the room is. */
#pragma once

#include "saves/parts.h"
#include "saves/request.h"
#include "world/world.h"

enum {
  /* A room this small is written whole when it changes, since one row is cheaper than two. */
  RK_ROOM_SMALL_BYTES = 2048,
  /* It goes into parts once this many checkpoints in a row have found it unchanged. */
  RK_ROOM_QUIET_CHECKPOINTS = 2,
};

/* What the store holds of an open room, once the checkpoint in flight has landed. */
typedef struct rk_room_writer {
  rk_value charter; /* Borrowed, or nil. The caller sets it before each write: see charter.h. */
  bool has_record, has_parts;
  bool written;        /* By this writer. Opening a room may change anything in its save. */
  unsigned quiet;      /* Checkpoints in a row that found no change. */
  uint32_t parts, sum; /* Of those that this writer wrote. */
  size_t whole_bytes;
  uint64_t changes_bytes, changes_expanded_bytes;
} rk_room_writer;

rk_room_writer rk_room_writer_start(const rk_store_result *claimed);

/* Puts the room's share of a checkpoint into the commit. One that releases the room writes it
 * whole. After a failure, or a commit that does not land, the writer must not be used again. */
bool rk_room_write(rk_room_writer *writer, rk_world *world, bool hand_over,
                   rk_store_request *commit, rk_error *error);

/* Takes any bytes, and returns the save as rk_engine_save made it. Messages are as those of
 * rk_record_decode. A player's record reads as a whole one with no parts. */
bool rk_room_read(const uint8_t *record, size_t size, rk_store_parts parts, rk_value *save,
                  rk_error *error);
