/* What has changed in a room's save since it was last written, so that a checkpoint costs what
 * changed. It is noted by entity and field. For a list or a map, the edits themselves are kept, as
 * long as they are smaller than it is. A player's own record is not tracked here.
 *
 * An edit is `[at, removed, items]` for a list, and `[key, value]` for a map, where nil removes. */
#pragma once

#include "base/id_map.h"
#include "base/memory.h"
#include "world/trait.h"

/* Zeroed, it notes nothing until rk_unsaved_clear. */
typedef struct rk_unsaved {
  bool noting;
  rk_id_map by_id;
  RK_ARRAY(struct rk_unsaved_entity *) entities;
} rk_unsaved;

/* Forgets every change, because the world was just saved, and notes those that follow. */
void rk_unsaved_clear(rk_unsaved *unsaved);
void rk_unsaved_free(rk_unsaved *unsaved);

/* The entities that changed, came or went, in no useful order. The world is the entity 0. */
static inline size_t rk_unsaved_count(const rk_unsaved *unsaved) { return unsaved->entities.count; }
rk_id rk_unsaved_id(const rk_unsaved *unsaved, size_t index);

/* The edits that turn a saved field into what it holds now: an empty list if it has not changed,
 * and nil if it must be saved whole. */
rk_value rk_unsaved_edits(const rk_unsaved *unsaved, rk_id id, const rk_trait *trait, size_t field);

/* The entity came or went, or its save changed for a reason that is not among those below. */
void rk_unsaved_note_entity(rk_unsaved *unsaved, rk_id id);

/* The trait came, or went. */
void rk_unsaved_note_trait(rk_unsaved *unsaved, rk_id id, bool personal, const rk_trait *trait);

/* Whether a write to the field can change the room's save. Most of a tick's writes stop here. */
static inline bool rk_unsaved_concerns(const rk_unsaved *unsaved, bool personal,
                                       const rk_trait *trait, size_t field) {
  unsigned flags = trait->fields[field].flags;
  if (personal) return (flags & RK_FIELD_OF_ROOM) && unsaved->noting;
  return (trait->saved || trait->shapes_save) && (!(flags & RK_FIELD_UNSAVED) || trait->save) &&
         unsaved->noting;
}

/* For a field that rk_unsaved_concerns. `size` is that of the list or map before the edit. A field
 * that play had not written is in no save, so note an edit to it as a write. */
void rk_unsaved_note_write(rk_unsaved *unsaved, rk_id id, const rk_trait *trait, size_t field);
void rk_unsaved_note_edit(rk_unsaved *unsaved, rk_id id, const rk_trait *trait, size_t field,
                          size_t size, rk_value taken_edit);

/* Takes back the field's last edit. A world is never saved inside a transaction, so a rollback
 * only meets edits that are still here. */
void rk_unsaved_undo_edit(rk_unsaved *unsaved, rk_id id, const rk_trait *trait, size_t field);
