#include "base/text.h"
#include "daemon/serve.h"
#include "daemon/version.h"
#include "saves/location.h"
#include "tools/tools.h"

#include <stdio.h>
#include <string.h>

typedef struct command {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *job;
} command;

static const command commands[] = {
    /* Hosting. */
    {"serve", rk_serve, "Host games."},
    {"token", rk_tool_token, "Sign a player's token."},
    {"bench", rk_tool_bench, "Load a server with bots."},

    /* Making a game. */
    {"new", rk_tool_new, "Start a game."},
    {"check", rk_tool_check, "List a game's problems, each at its place."},
    {"test", rk_tool_test, "Run a game's tests, with no network."},
    {"types", rk_tool_types, "Write a game's declarations for editors."},

    /* Looking after a store. */
    {"dump", rk_tool_dump, "Print saved rooms and players as JSON."},
    {"verify", rk_tool_verify, "Check every record and ledger in a store."},
    {"backup", rk_tool_backup, "Copy a store, live or not, into one file."},
    {"restore", rk_tool_restore, "Return a store to a backup."},
    {"copy", rk_tool_copy, "Copy one store into another, such as SQLite into PostgreSQL."},
    {"erase", rk_tool_erase, "Delete one room or one player."},
    {"prune", rk_tool_prune, "Delete the rooms and guests that have long been unused."},
    {"replay", rk_tool_replay, "Rerun a room's recording."},

    {0},
};

static void print_help(FILE *to) {
  fprintf(to, "Usage: roomkeep COMMAND [ARGUMENTS]\n\n"
              "An authoritative room server for multiplayer games.\n\nCommands:\n");
  for (const command *each = commands; each->name; each++)
    fprintf(to, "  %-9s %s\n", each->name, each->job);
  fprintf(to, "\n\"roomkeep COMMAND --help\" lists a command's flags.\n");
}

static int run(int argc, char **argv) {
  rk_nearest nearest = {.wanted = argv[0]};
  for (const command *each = commands; each->name; each++) {
    if (!strcmp(each->name, argv[0])) return each->run(argc, argv);
    rk_nearest_offer(&nearest, each->name);
  }
  if (rk_store_is_for_database(argv[0]))
    fprintf(stderr, "roomkeep: the command comes before its store. See \"roomkeep --help\".\n");
  else
    fprintf(stderr, "roomkeep: there is no command \"%s\".%s See \"roomkeep --help\".\n", argv[0],
            rk_nearest_hint(&nearest));
  return RK_EXIT_USAGE;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    print_help(stderr);
    return RK_EXIT_USAGE;
  }
  if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version")) {
    printf("roomkeep " RK_VERSION "\n");
    return RK_EXIT_DONE;
  }
  if (strcmp(argv[1], "help") != 0 && strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0)
    return run(argc - 1, argv + 1);
  if (argc > 2) return run(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
  print_help(stdout);
  return RK_EXIT_DONE;
}

int main(int argc, char **argv) {
  int exit_code = dispatch(argc, argv);
  /* A dump that a full disk cut short must not look like a whole one. */
  if ((fflush(stdout) != 0 || ferror(stdout)) && exit_code == RK_EXIT_DONE) {
    fprintf(stderr, "roomkeep: cannot write to standard output.\n");
    return RK_EXIT_FAILED;
  }
  return exit_code;
}
