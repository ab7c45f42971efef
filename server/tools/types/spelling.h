/* What the writers of declarations spell alike. */
#pragma once

#include "base/buffer.h"
#include "world/game.h"

/* A value that a script passes in may leave out what has a default. One that it reads has it. */
typedef enum rk_flow { RK_FLOW_IN, RK_FLOW_OUT } rk_flow;

bool rk_spell_is_optional(const rk_shape *member, rk_flow flow);

bool rk_spell_is_identifier(const char *name);

/* "cargo.moved" as CargoMoved. Only ASCII letters and digits are kept. */
void rk_spell_type_name(rk_buffer *out, const char *name);

/* A double-quoted string that Lua and TypeScript both read. */
void rk_spell_string(rk_buffer *out, const char *text);

/* `"a" | "b"`, from a map's keys or from choices. With no name, it is `none`. */
void rk_spell_names(rk_buffer *out, rk_value names, const char *none);
void rk_spell_choices(rk_buffer *out, const char *const *choices);

/* The doc of the shape, or of the one that it is like; NULL where neither has one. */
const char *rk_spell_doc(const rk_shape *shape);

/* The name by which scripts and pages know a trait: without the engine's "$", where that is free.
 */
const char *rk_spell_trait(const rk_game *game, const rk_trait *trait);

/* Whether an editor is told of this member of an RK_SHAPE_EITHER. One that takes any data is there
 * for the room to forgive a mistake, which the editor should still flag. */
static inline bool rk_spell_offers(const rk_shape *choice) { return choice->type != RK_SHAPE_ANY; }
