/* What has changed in a room's save, as a value, and the save that a run of such values leads to.
 *
 * Changes are a list. An entity that has gone is its id. Any other is `{entity, player, edits}`:
 * the saved entity, its player if it is a character, and `[trait, field, edits]` for each field
 * that was left out of it, because the previous save has that field but for those edits. */
#pragma once

#include "base/id_map.h"
#include "world/world.h"

/* Returns the changes since rk_unsaved_clear, between ticks. The ledger is audited first. They
 * leave out the clock, and apply to a save that is no hand-over. */
rk_value rk_save_changes(rk_world *world);

/* A save, taken apart so that a change costs no more to apply than it did to make. */
typedef struct rk_save_builder {
  rk_value save;
  rk_id_map by_id;
} rk_save_builder;

/* Each takes any value, and fails for one that does not fit. Finish whatever was started, even
 * after a failure: that frees the builder, and returns the save. */
bool rk_save_builder_start(rk_save_builder *builder, rk_value taken_save, rk_error *error);
bool rk_save_builder_apply(rk_save_builder *builder, rk_value changes, rk_error *error);
rk_value rk_save_builder_finish(rk_save_builder *builder);
