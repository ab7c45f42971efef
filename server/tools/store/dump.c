#include "daemon/iso_time.h"
#include "loader/json.h"
#include "room/room_record.h"
#include "tools/store/store_tools.h"
#include "tools/tools.h"

#include <stdio.h>

typedef struct listing {
  bool single;
  size_t count, unreadable;
  rk_buffer json;
} listing;

/* A list has one entry to a line, so that it can be searched and need never fit in memory. */
static bool print_entry(void *context, const rk_store_entry *entry, rk_error *error) {
  listing *out = context;
  rk_value shown = rk_map(), record = rk_nil();
  rk_map_set(&shown, "game", rk_text(entry->game));
  rk_map_set(&shown, "id", rk_text(entry->id));
  rk_map_set(&shown, "kind", rk_text(rk_store_kind_name(entry->kind)));
  if (entry->kind == RK_STORE_NOTE)
    rk_map_set(&shown, "until",
               entry->saved_ms < RK_NOTE_FOR_EVER_MS ? rk_iso_time(entry->saved_ms) : rk_nil());
  else if (entry->kind != RK_STORE_SCORE)
    rk_map_set(&shown, "lastSaved", rk_iso_time(entry->saved_ms));
  if (entry->kind > RK_STORE_LETTER) {
    rk_map_set(&shown, "record", rk_text_sized((const char *)entry->bytes, entry->size));
  } else if (rk_room_read(entry->bytes, entry->size, entry->parts, &record, error)) {
    rk_map_set(&shown, "record", record);
  } else {
    rk_map_set(&shown, "problem", rk_text(error->message));
    rk_store_blame(entry, error);
    rk_exit_with(error);
    out->unreadable++;
  }
  out->json.size = 0;
  if (!out->single) rk_buffer_printf(&out->json, out->count ? ",\n" : "[\n");
  rk_json_write(&out->json, shown, out->single ? RK_JSON_INDENTED : RK_JSON_COMPACT);
  rk_release(shown);
  out->count++;
  return fwrite(out->json.bytes, 1, out->json.size, stdout) == out->json.size ||
         rk_fail(error, "cannot write to standard output.");
}

static bool dump(rk_store *store, rk_store_filter filter, listing *out, rk_error *error) {
  if (!rk_store_scan(store, filter, print_entry, out, error)) return false;
  if (out->count == 0 && filter.id)
    return rk_fail(error, "%s has no %s \"%s\" in the game \"%s\".", rk_store_name(store),
                   rk_store_kind_name(filter.kind), filter.id, filter.game);
  if (out->count == 0 && filter.game)
    return rk_fail(error, "%s has nothing of the game \"%s\". \"roomkeep verify\" lists its games.",
                   rk_store_name(store), filter.game);
  if (!out->single) printf(out->count ? "\n]" : "[]");
  printf("\n");
  return true;
}

int rk_tool_dump(int argc, char **argv) {
  const char *location = NULL, *room = NULL, *player = NULL;
  const rk_flag flags[] = {
      RK_STORE_FLAG(&location),
      {.name = "room", .value = "ID", .text = &room, .help = "Only this room."},
      {.name = "player", .value = "ID", .text = &player, .help = "Only this player."},
      {0},
  };
  const rk_usage usage = {.command = "dump",
                          .operands = "[GAME]",
                          .about = "Prints rooms, players, letters, scores and notes as JSON, with "
                                   "exact numbers.\nThe store may be live.",
                          .flags = flags,
                          .operands_max = 1};
  rk_arguments arguments;
  rk_store_filter filter;
  if (!rk_flags_parse(&usage, argc, argv, &arguments)) return arguments.exit_code;
  if (!rk_store_read_filter(&usage, &arguments, room, player, &filter)) return RK_EXIT_USAGE;

  rk_error error;
  filter.with_post = true;
  listing out = {.single = filter.id != NULL};
  rk_store_def def = {.location = rk_store_location(location), .access = RK_STORE_READ};
  rk_store *store = rk_store_open(&def, &error);
  bool done = store && dump(store, filter, &out, &error);
  rk_store_close(store);
  rk_buffer_free(&out.json);
  if (!done) return rk_exit_with(&error);
  return out.unreadable ? RK_EXIT_FAILED : RK_EXIT_DONE;
}
