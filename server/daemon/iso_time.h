#pragma once

#include "base/value.h"

/* Milliseconds since 1970 in ISO 8601, or nil for a time that has no such form. */
rk_value rk_iso_time(uint64_t ms);
