/* The exports of predict.wasm. The page writes a request into the module's memory, calls, and reads
 * the answer. It is the client library's own business, and no part of the wire.
 *
 * Each is one value. A value is a tag byte and a little-endian double: its number, its entity's id,
 * or the count of the bytes, items or pairs that follow. A request is a list of a function's name
 * and its arguments. An answer is `[result, logged]`, where a failure's result is its message. */
#pragma once

#include "base/buffer.h"
#include "base/value.h"

#ifdef __wasm__
#define RK_EXPORT(name) __attribute__((export_name(#name)))
#else
#define RK_EXPORT(name)
#endif

typedef struct rk_bridge rk_bridge;

/* It lives as long as the module. */
RK_EXPORT(rk_bridge_create) rk_bridge *rk_bridge_create(void);

/* Where to write the next request. */
RK_EXPORT(rk_bridge_request) uint8_t *rk_bridge_request(rk_bridge *bridge, size_t size);
RK_EXPORT(rk_bridge_call) bool rk_bridge_call(rk_bridge *bridge);
RK_EXPORT(rk_bridge_answer) const uint8_t *rk_bridge_answer(const rk_bridge *bridge);

/* Reads one value that the client library wrote, and moves `at` past it. */
rk_value rk_bridge_read(const uint8_t **at);
