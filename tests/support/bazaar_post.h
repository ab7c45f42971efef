/* The bazaar with satchels, letters, events and a board: see bazaar_post.lua. */
#pragma once

#include "tests/support/bazaar.h"

bazaar *bazaar_load_with_post(void);

/* As bazaar_audit, but a fig or a coin may be in any room, satchel or letter. It also fails unless
 * the gifts that players have made, the events and the scores agree. */
bool bazaar_audit_with_post(rk_store *store, bazaar_count *count, rk_error *error);
