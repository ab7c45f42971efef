/* A satchel is a holder that is saved with its player. No drop, death or crash empties it. */
#pragma once

#include "world/world.h"

/* Whether the game, or any of its scenes, gives characters one. */
bool rk_game_has_satchels(const rk_game *game);

/* Whether the entity only names a satchel. It comes with each visit, and no save holds it. */
bool rk_is_strap(const rk_entity *entity);

/* Adds the goods in a character's record to `counts`, by kind. It fails where they are damaged. */
bool rk_satchel_tally(rk_value record, rk_value *counts);

extern const rk_mechanic rk_satchels_mechanic;
