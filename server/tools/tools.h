/* The program's subcommands, but for `serve`. argv[0] is the subcommand's name, and each returns
 * the exit code. */
#pragma once

#include "daemon/flags.h"

int rk_cmd_token(int argc, char **argv);

int rk_cmd_new(int argc, char **argv);
int rk_cmd_check(int argc, char **argv);
int rk_cmd_test(int argc, char **argv);
int rk_cmd_types(int argc, char **argv);

int rk_cmd_dump(int argc, char **argv);
int rk_cmd_verify(int argc, char **argv);
int rk_cmd_backup(int argc, char **argv);
int rk_cmd_restore(int argc, char **argv);
int rk_cmd_copy(int argc, char **argv);
int rk_cmd_erase(int argc, char **argv);
int rk_cmd_prune(int argc, char **argv);

int rk_cmd_replay(int argc, char **argv);
int rk_cmd_bench(int argc, char **argv);
