/* Lua includes this header, which wasi-libc lacks. lua_wasm.h takes its place. */
#pragma once
