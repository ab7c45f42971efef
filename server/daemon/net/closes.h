/* The wire's closes, by name. */
#pragma once

#include "protocol/wire.h"

/* Walks them in order from RK_CLOSE_LEFT, and returns 0 after the last. */
rk_close rk_close_after(rk_close code);

/* Finds the close whose name `reason` starts with. The reason is what can be trusted to cross a
 * relay: libwebsockets rewrites the codes 1012 and 1013 as it reads them. */
bool rk_close_of_reason(const char *reason, rk_close *code);
