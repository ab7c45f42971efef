#include "tools/save_review.h"

#include "loader/json.h"
#include "mechanics/engine.h"
#include "mechanics/rooms/room_kinds.h"
#include "room/player_record.h"
#include "room/room_record.h"
#include "tools/store/store_tools.h"

#include <stdio.h>
#include <time.h>

enum {
  PROGRESS_RECORDS = 1000, /* And ten times as many, once there have been ten times as many. */
  PROGRESS_SECONDS = 2,
  EXAMPLES_MAX = 3,
  FINDINGS_MAX = 1000, /* Different warnings. Each refusal is printed as it is found. */
};

typedef struct reviewer {
  const rk_loaded_game *loaded;
  rk_save_review *review;
  rk_value heard;    /* The messages of the record that is open, as keys. */
  rk_value findings; /* A message to `{count, examples}`. */
  time_t told_at;
} reviewer;

static void hear_log(void *context, rk_log_level level, const char *message) {
  (void)level;
  rk_map_put(&((reviewer *)context)->heard, rk_text(message), rk_bool(true));
}

static bool open_record(reviewer *self, const rk_store_entry *entry, rk_error *error) {
  rk_value record = rk_nil();
  if (!rk_room_read(entry->bytes, entry->size, entry->parts, &record, error)) return false;
  rk_world *world = rk_world_create(
      &(rk_world_def){.game = self->loaded->game,
                      .rules = rk_script_rules(self->loaded->script),
                      .now = (double)time(NULL),
                      .deployed = true,
                      .room = entry->kind == RK_STORE_ROOM
                                  ? &rk_room_kind_of(self->loaded->game, entry->id)->settings
                                  : NULL,
                      .observer = {self, .log = hear_log}});
  rk_value id = rk_text(entry->id), character = rk_player_record_character(record);
  bool is_room = entry->kind == RK_STORE_ROOM, opened = false;
  if (is_room) rk_world_set_charter(world, id, rk_map_get(record, "charter"));
  if (rk_is_nil(is_room ? record : character))
    rk_fail(error, "its record is damaged: it is not a %s's.", rk_store_kind_name(entry->kind));
  else if (is_room)
    opened = rk_engine_open(world, record, 0, error);
  else
    opened = rk_engine_try_character(world, id, character, error);
  rk_world_destroy(world);
  rk_release(id);
  rk_release(record);
  return opened;
}

static void count_finding(reviewer *self, rk_value message, const rk_store_entry *entry) {
  if (rk_map_count(self->findings) >= FINDINGS_MAX && !rk_map_has(self->findings, message))
    message = rk_literal("other warnings, too many to list.");
  rk_value finding = rk_retain(rk_map_find(self->findings, message));
  double count = rk_number_or(rk_map_get(finding, "count"), 0) + 1;
  rk_map_set(&finding, "count", rk_number(count));
  if (count <= EXAMPLES_MAX) {
    rk_buffer examples = {0};
    rk_buffer_printf(&examples, "%s%s%s ", rk_text_or(rk_map_get(finding, "examples"), ""),
                     count > 1 ? ", " : "", rk_store_kind_name(entry->kind));
    rk_json_write_text(&examples, entry->id, strlen(entry->id));
    rk_map_set(&finding, "examples", rk_text(rk_buffer_text(&examples)));
    rk_buffer_free(&examples);
  }
  rk_map_put(&self->findings, rk_retain(message), finding);
}

static void tell_progress(reviewer *self) {
  size_t count = self->review->rooms + self->review->players, step = PROGRESS_RECORDS;
  while (10 * step <= count) step *= 10;
  if (count % step != 0 && time(NULL) - self->told_at < PROGRESS_SECONDS) return;
  self->told_at = time(NULL);
  fprintf(stderr, "checked %zu saves so far\n", count);
}

static bool review_record(void *context, const rk_store_entry *entry, rk_error *error) {
  reviewer *self = context;
  ++*(entry->kind == RK_STORE_ROOM ? &self->review->rooms : &self->review->players);
  if (open_record(self, entry, error)) {
    self->review->warned += rk_map_count(self->heard) > 0;
    for (size_t i = 0; i < rk_map_count(self->heard); i++)
      count_finding(self, rk_map_key_at(self->heard, i), entry);
  } else {
    self->review->refused++;
    rk_store_blame(entry, error);
    printf("refused: %s\n", error->message);
  }
  rk_replace(&self->heard, rk_nil());
  tell_progress(self);
  return true;
}

bool rk_review_saves(const rk_loaded_game *loaded, rk_store *store, rk_save_review *review,
                     rk_error *error) {
  *review = (rk_save_review){0};
  reviewer self = {loaded, review, .told_at = time(NULL)};
  bool scanned = rk_store_scan(store, (rk_store_filter){.game = rk_game_name(loaded->game)},
                               review_record, &self, error);
  for (size_t i = 0; i < rk_map_count(self.findings); i++) {
    rk_value finding = rk_map_at(self.findings, i);
    double count = rk_map_get(finding, "count").number;
    printf("warning: %s\n  in %s", rk_map_key_at(self.findings, i).text,
           rk_map_get(finding, "examples").text);
    if (count > EXAMPLES_MAX) printf(" and %.0f more", count - EXAMPLES_MAX);
    printf("\n");
  }
  rk_release(self.findings);
  return scanned;
}
