/* What can still be learnt from bytes that rk_unpack, or a reader of its object, has refused. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds the type of the first extension that is not an entity. It reads headers in turn without
 * counting children, as some extensions change what follows them. */
bool rk_find_foreign_extension(const uint8_t *bytes, size_t size, int *type);
