/* The limits of a game's scripts. */
#pragma once

enum {
  RK_SCRIPT_SOURCE_BYTES_MAX = 1024 * 1024, /* One file. */
  RK_SCRIPT_FILES_MAX = 256,                /* In one game. */
  RK_SCRIPT_MEMORY_BYTES_MAX = 64 << 20,    /* For one call, and for all that variables keep. */
  RK_SCRIPT_INSTRUCTIONS_MAX = 10000000,    /* One call from the room, with all that it calls. */
  RK_SCRIPT_PATH_BYTES_MAX = 200,
};
