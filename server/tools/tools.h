/* The program's subcommands, but for `serve`. argv[0] is the subcommand's name, and each returns
 * the exit code. */
#pragma once

#include "daemon/flags.h"

int rk_tool_token(int argc, char **argv);

int rk_tool_new(int argc, char **argv);
int rk_tool_check(int argc, char **argv);
int rk_tool_test(int argc, char **argv);
int rk_tool_types(int argc, char **argv);

int rk_tool_dump(int argc, char **argv);
int rk_tool_verify(int argc, char **argv);
int rk_tool_backup(int argc, char **argv);
int rk_tool_restore(int argc, char **argv);
int rk_tool_copy(int argc, char **argv);
int rk_tool_erase(int argc, char **argv);
int rk_tool_prune(int argc, char **argv);

int rk_tool_replay(int argc, char **argv);
int rk_tool_bench(int argc, char **argv);
