/* Included before each of Lua's unmodified sources. wasm has no longjmp, so Lua's errors travel as
 * JavaScript exceptions, through two imports:
 *
 *   lua.try(function, state, data)   calls the function at that index of the exported table, and
 *                                    catches what lua.throw throws
 *   lua.throw()                      throws
 *
 * The unwound frames never pop the C stack. Lua's caller of lua.try has a frame of its own, and
 * popping that one puts the stack pointer right. */
#pragma once

struct lua_State;

__attribute__((import_module("lua"), import_name("try"))) void
rk_wasm_try(void (*function)(struct lua_State *, void *), struct lua_State *state, void *data);
__attribute__((import_module("lua"), import_name("throw"), noreturn)) void rk_wasm_throw(void);

/* `f` and `ud` are the parameters of luaD_rawrunprotected, the one place where this expands. */
#define LUAI_TRY(state, jump, action) rk_wasm_try(f, state, ud)
#define LUAI_THROW(state, jump) rk_wasm_throw()
#define luai_jmpbuf int

/* Neither asks for the time. */
#define luai_makeseed(state) 0u
#define l_randomizePivot() 0u
