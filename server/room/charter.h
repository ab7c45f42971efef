/* What a room's record holds besides its world, under the key "charter":
 *
 *   params, owner, teams   how it was made, which never changes
 *   sent                   the players who may enter because they were sent, as a map's keys
 *   inside                 those who may resume after a crash, besides the save's own characters
 *   closed                 it closed in order, and so has been empty since it was written
 *
 * To make a room is to write a record with nothing else. So a charter is backed up, copied and
 * erased with its room, and a room of a kind that is not public exists if it has a record. */
#pragma once

#include "room/host.h"

enum {
  /* A room that did not close in order waits this long for its players, whatever `keepSeconds` is.
   */
  RK_REOPEN_SECONDS = 300,
  /* An open room that this concerns is written this often, changed or not, to show that it lives.
   */
  RK_REWRITE_SECONDS = 60,
};

/* Appends the record of a new room. `owner` may be nil. */
void rk_charter_encode_new(rk_value params, rk_value owner, rk_buffer *record);

/* Takes the charter out of a claimed room's save, which is left nil where it holds no world or has
 * expired. It fails for a record that is damaged. */
bool rk_charter_read(rk_room *room, const rk_store_result *claimed, rk_value *save,
                     rk_error *error);

/* Returns the charter for the checkpoint that is being made, or nil if there is nothing to keep. */
rk_value rk_charter_now(const rk_room *room);

/* Counts the save's goods and coins among the next checkpoint's losses. */
bool rk_charter_expire(rk_room *room, rk_value save, rk_error *error);

/* Whether anyone could be refused for who she is. */
bool rk_room_is_guarded(const rk_room *room);

/* Whether it matters, after a crash, who was inside. */
bool rk_room_minds_returns(const rk_room *room);
