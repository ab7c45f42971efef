#include "tests/support/bazaar_post.h"

#include "room/room_record.h"

#include <stdio.h>

static void append_file(rk_buffer *text, const char *path) {
  FILE *file = fopen(path, "re");
  RK_ASSERT(file);
  char bytes[4096];
  for (size_t size; (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
    rk_buffer_append(text, bytes, size);
  RK_ASSERT(fclose(file) == 0);
}

bazaar *bazaar_load_with_post(void) {
  rk_buffer rules = {0};
  append_file(&rules, "tests/support/bazaar/rules.lua");
  append_file(&rules, "tests/support/bazaar_post.lua");
  bazaar *game = bazaar_load(
      "{\"commands\": {\"gift\": {}}, \"boards\": {\"gifts\": {\"keep\": \"sum\"}},"
      " \"traits\": {\"giver\": {\"fields\": {\"gifts\": 0}}},"
      " \"character\": {\"satchel\": {\"capacity\": 2}, \"components\": {\"giver\": {}}}}",
      rk_buffer_text(&rules));
  rk_buffer_free(&rules);
  game->has_post = true;
  return game;
}

typedef struct census {
  bazaar_count *count;
  size_t figs[BAZAAR_FIGS + 1]; /* By serial. */
  double gifts, events, scores;
} census;

/* Finds them wherever they lie, so the count leans on nothing in the layout of a record. */
static void search(census *found, rk_value value, double *pledged) {
  found->figs[(size_t)rk_number_or(rk_map_get(value, "serial"), 0) % (BAZAAR_FIGS + 1)]++;
  found->gifts += rk_number_or(rk_map_get(value, "gifts"), 0);
  found->count->coins += rk_number_or(rk_map_get(value, "coins"), 0);
  *pledged += rk_number_or(rk_map_get(value, "pledged"), 0);
  for (size_t i = 0; i < rk_map_count(value); i++) search(found, rk_map_at(value, i), pledged);
  for (size_t i = 0; i < rk_list_count(value); i++) search(found, rk_list_at(value, i), pledged);
}

static bool visit(void *context, const rk_store_entry *entry, rk_error *error) {
  census *found = context;
  if (entry->kind == RK_STORE_SCORE) found->scores += strtod((const char *)entry->bytes, NULL);
  if (entry->kind > RK_STORE_LETTER) return true;
  rk_value record;
  double pledged = 0;
  if (!rk_room_read(entry->bytes, entry->size, entry->parts, &record, error)) return false;
  search(found, record, &pledged);
  rk_release(record);
  found->count->rooms += entry->kind == RK_STORE_ROOM;
  found->events += entry->kind == RK_STORE_LETTER && !strcmp(entry->id, RK_BOX_BACKEND);
  if (entry->kind == RK_STORE_PLAYER)
    found->count->pledged[(size_t)(entry->id[0] - 'a') % BAZAAR_PLAYERS_MAX] = pledged;
  return true;
}

bool bazaar_audit_with_post(rk_store *store, bazaar_count *count, rk_error *error) {
  *count = (bazaar_count){0};
  census found = {count};
  if (!rk_store_scan(store, (rk_store_filter){.with_post = true}, visit, &found, error))
    return false;
  double made = (double)count->rooms * BAZAAR_COINS;
  if (count->coins != made)
    return rk_fail(error, "the store holds %g coins, and %g were made", count->coins, made);
  for (size_t serial = 1; serial <= BAZAAR_FIGS; serial++)
    if (found.figs[serial] != count->rooms)
      return rk_fail(error, "the store holds %zu of fig %zu, and %zu were made", found.figs[serial],
                     serial, count->rooms);
  return (found.events == found.gifts && found.scores == found.gifts) ||
         rk_fail(error, "%g gifts have %g events and %g scores", found.gifts, found.events,
                 found.scores);
}
