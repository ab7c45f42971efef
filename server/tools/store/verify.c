#include "loader/json.h"
#include "tools/store/store_tools.h"
#include "tools/tools.h"

#include <stdio.h>

typedef struct audit {
  rk_value games;    /* By name: `{rooms, players, coins, goods}`. */
  rk_value expired;  /* By game: `{rooms, coins, goods}`. */
  rk_value problems; /* Messages. */
  size_t records;
} audit;

static void note_expired(audit *found, const rk_store_entry *entry) {
  static const char prefix[] = "goods/";
  rk_value game = rk_retain(rk_map_get(found->expired, entry->game));
  rk_value goods = rk_is_nil(game) ? rk_map() : rk_retain(rk_map_get(game, "goods"));
  if (rk_is_nil(game)) rk_map_set(&game, "coins", rk_number(0));
  bool is_good = !strncmp(entry->id, prefix, strlen(prefix));
  rk_map_put(is_good ? &goods : &game, rk_text(entry->id + (is_good ? strlen(prefix) : 0)),
             rk_number((double)entry->amount));
  rk_map_set(&game, "goods", goods);
  rk_map_put(&found->expired, rk_text(entry->game), game);
}

static void write_expired(rk_buffer *out, rk_value expired) {
  for (size_t i = 0; i < rk_map_count(expired); i++) {
    rk_buffer_printf(out, "%s, expired: ", rk_map_key_at(expired, i).text);
    rk_write_count(out, rk_number_or(rk_map_get(rk_map_at(expired, i), "rooms"), 0), "room");
    rk_buffer_printf(out, ", ");
    rk_write_wealth(out, rk_map_at(expired, i));
    rk_buffer_printf(out, "\n");
  }
}

static bool audit_entry(void *context, const rk_store_entry *entry, rk_error *error) {
  audit *found = context;
  if (entry->kind == RK_STORE_EXPIRED) {
    note_expired(found, entry);
    return true;
  }
  rk_value totals = rk_nil();
  if (entry->kind > RK_STORE_LETTER) return true;
  found->records++;
  if (!rk_store_audit(entry, &totals, error))
    rk_list_push(&found->problems, rk_text(error->message));
  if (entry->kind != RK_STORE_LETTER || strcmp(entry->id, RK_BOX_BACKEND) != 0)
    rk_store_tally(&found->games, entry->kind, entry->game, totals);
  rk_release(totals);
  return true;
}

static void report(const audit *found, bool as_json) {
  rk_buffer out = {0};
  if (as_json) {
    rk_value whole = rk_map();
    if (!rk_is_nil(found->expired)) rk_map_set(&whole, "expired", rk_retain(found->expired));
    rk_map_set(&whole, "games", rk_retain(found->games));
    rk_map_set(&whole, "problems", rk_retain(found->problems));
    rk_json_write(&out, whole, RK_JSON_INDENTED);
    rk_release(whole);
  } else {
    for (size_t i = 0; i < rk_list_count(found->problems); i++)
      rk_buffer_printf(&out, "%s\n", rk_list_at(found->problems, i).text);
    rk_write_tally(&out, found->games);
    write_expired(&out, found->expired);
    rk_write_count(&out, (double)found->records, "record");
    rk_buffer_printf(&out, " checked, ");
    rk_write_count(&out, (double)rk_list_count(found->problems), "problem");
  }
  puts(rk_buffer_text(&out));
  rk_buffer_free(&out);
}

int rk_tool_verify(int argc, char **argv) {
  const char *location = NULL;
  bool as_json = false;
  const rk_flag flags[] = {
      RK_STORE_FLAG(&location),
      {.name = "json", .on = &as_json, .help = "Print {games, expired, problems} as JSON."},
      {0},
  };
  const rk_usage usage = {.command = "verify",
                          .operands = "",
                          .about = "Checks every record's checksum and every room's ledger, and "
                                   "totals goods and coins.\nThe store may be live, or a backup.",
                          .flags = flags};
  rk_arguments arguments;
  if (!rk_flags_parse(&usage, argc, argv, &arguments)) return arguments.exit_code;

  rk_error error;
  rk_store_def def = {.location = rk_store_location(location), .access = RK_STORE_READ};
  rk_store *store = rk_store_open(&def, &error);
  if (!store) return rk_exit_with(&error);
  audit found = {.games = rk_map(), .problems = rk_list()};
  if (!rk_store_scan(store, (rk_store_filter){.expired = true, .with_post = true}, audit_entry,
                     &found, &error) ||
      !rk_store_check(store, &error))
    rk_list_push(&found.problems, rk_text(error.message));
  rk_store_close(store);
  report(&found, as_json);
  int exit_code = rk_list_count(found.problems) ? RK_EXIT_FAILED : RK_EXIT_DONE;
  rk_release(found.games);
  rk_release(found.expired);
  rk_release(found.problems);
  return exit_code;
}
