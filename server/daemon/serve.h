/* `roomkeep serve`: reads its flags, and runs the daemon. */
#pragma once

/* argv[0] is "serve". Returns the exit code. */
int rk_serve(int argc, char **argv);
