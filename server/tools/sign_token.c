#include "base/text.h"
#include "daemon/token.h"
#include "schema/limits.h"
#include "tools/tools.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static void print_token(rk_key key, const char *player, const char *name, uint64_t seconds) {
  double now = (double)time(NULL);
  rk_value claims = rk_map();
  rk_map_set(&claims, "sub", rk_text(player));
  rk_map_set(&claims, "iat", rk_number(now));
  if (seconds) rk_map_set(&claims, "exp", rk_number(now + (double)seconds));
  if (name) rk_map_set(&claims, "name", rk_text(name));
  rk_buffer token = {0};
  rk_token_write(key, claims, &token);
  puts(rk_buffer_text(&token));
  rk_buffer_free(&token);
  rk_release(claims);
}

int rk_tool_token(int argc, char **argv) {
  const char *secret_file = NULL, *name = NULL;
  uint64_t seconds = 86400;
  const rk_flag flags[] = {
      {"secret-file", "FILE", "The file that serve's --secret-file names.", .text = &secret_file,
       .required = true},
      {"seconds", "N", "How long the token is good for; 0 is for ever.", .whole = &seconds,
       .max = RK_SECONDS_MAX},
      {"name", "NAME", "The player's display name.", .text = &name},
      {0},
  };
  const rk_usage usage = {.command = "token",
                          .operands = "PLAYER_ID",
                          .about = "Prints a token with which that player can join.",
                          .flags = flags,
                          .operands_min = 1,
                          .operands_max = 1,
                          .variables = true,
                          .any_operands = true};
  rk_arguments arguments;
  if (!rk_flags_parse(&usage, argc, argv, &arguments)) return arguments.exit_code;

  const char *player = arguments.operands[0];
  if (!rk_is_player_id(
          (rk_value){.type = RK_TEXT, .text = player, .size = (uint32_t)strlen(player)}))
    return rk_usage_fail(&usage, "a player's id is 1 to %d bytes of UTF-8.",
                         RK_STORE_PLAYER_BYTES_MAX);
  if (name && (strlen(name) > RK_NAME_BYTES_MAX || !rk_is_utf8(name, strlen(name))))
    return rk_usage_fail(&usage, "--name takes up to %d bytes of UTF-8.", RK_NAME_BYTES_MAX);

  rk_buffer secret = {0};
  rk_error error;
  if (!rk_secret_read(secret_file, &secret, &error)) return rk_exit_with(&error);
  print_token((rk_key){secret.bytes, secret.size}, player, name, seconds);
  rk_buffer_free(&secret);
  return RK_EXIT_DONE;
}
