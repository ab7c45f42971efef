#include "saves/postgres_passage.h"

#include <inttypes.h>

static void put_passes(rk_buffer *json, const char *name, const rk_store_passes *passes) {
  rk_buffer_printf(json, "\"%s\":[", name);
  for (size_t i = 0; i < passes->count; i++) {
    rk_pg_put_text(json, i ? ",{\"player\":" : "{\"player\":", passes->items[i].player);
    rk_pg_put_text(json, ",\"room\":", passes->items[i].room);
    rk_buffer_printf(json, ",\"stamp\":%" PRIu64 "}", passes->items[i].stamp);
  }
  rk_buffer_printf(json, "],");
}

static void put_ticket(rk_pg_batch *batch, const rk_store_ticket *ticket) {
  rk_buffer *json = &batch->json;
  rk_buffer_printf(json, "{\"id\":%" PRIu64, ticket->id);
  const char *players = (const char *)ticket->players.bytes;
  for (size_t at = 0; at < ticket->players.size; at += strlen(players + at) + 1)
    rk_pg_put_text(json, at ? "," : ",\"players\":[", players + at);
  if (players) {
    rk_pg_put_text(json, "],\"queue\":", ticket->queue);
    rk_buffer_printf(json, ",\"group\":%" PRId64 ",\"rating\":%.17g,\"since_ms\":%" PRIu64,
                     ticket->group, ticket->rating, ticket->since_ms);
    rk_pg_put_record(batch, ticket->record);
  }
  rk_buffer_printf(json, "}");
}

static void put_writes(rk_pg_batch *batch, const rk_store_passage *passage) {
  rk_buffer *json = &batch->json;
  rk_buffer_printf(json, ",\"passage\":{");
  put_passes(json, "spent", &passage->spent);
  put_passes(json, "passes", &passage->passes);
  rk_buffer_printf(json, "\"rooms\":[");
  for (size_t i = 0; i < passage->new_rooms.count; i++) {
    rk_pg_put_text(json, i ? ",{\"room\":" : "{\"room\":", passage->new_rooms.items[i].id);
    rk_pg_put_record(batch, passage->new_rooms.items[i].record);
    rk_buffer_printf(json, "}");
  }
  rk_buffer_printf(json, "],\"tickets\":[");
  for (size_t i = 0; i < passage->tickets.count; i++) {
    if (i) rk_buffer_printf(json, ",");
    put_ticket(batch, &passage->tickets.items[i]);
  }
  rk_buffer_printf(json, "],\"losses\":[");
  for (size_t i = 0; i < passage->losses.count; i++) {
    rk_pg_put_text(json, i ? ",[" : "[", passage->losses.items[i].item);
    rk_buffer_printf(json, ",%" PRIu64 "]", passage->losses.items[i].amount);
  }
  rk_buffer_printf(json, "]},\"kept_ms\":%d", RK_STORE_SEAT_KEPT_MS);
}

static void put_match(rk_buffer *json, const rk_store_request *request) {
  rk_buffer_printf(json, ",\"kept_ms\":%d,\"stamp\":%" PRIu64 ",\"placings\":[",
                   RK_STORE_SEAT_KEPT_MS, request->seq);
  for (size_t i = 0; i < request->placings.count; i++)
    rk_buffer_printf(json, "%s[%" PRIu64 ",%" PRIu32 "]", i ? "," : "",
                     request->placings.items[i].ticket, request->placings.items[i].team);
  rk_buffer_printf(json, "]");
}

void rk_pg_put_passage(rk_pg_batch *batch, const rk_store_request *request) {
  rk_buffer *json = &batch->json;
  if (*request->kind) rk_pg_put_text(json, ",\"kind\":", request->kind);
  if (request->params) rk_pg_put_text(json, ",\"params\":", request->params);
  if (request->page) rk_buffer_printf(json, ",\"page\":%" PRIu32, request->page);
  rk_pg_put_flag(json, "eager", request->eager);
  if (!rk_store_passage_is_empty(&request->passage)) put_writes(batch, &request->passage);
  if (request->op == RK_STORE_MAKE && request->record.size)
    rk_pg_put_record(batch, request->record);
  if (request->op == RK_STORE_MATCH) put_match(json, request);
  if (request->op == RK_STORE_STALE)
    rk_buffer_printf(json, ",\"age_ms\":%" PRIu64 ",\"look_at\":%d,\"limit\":%d", request->age_ms,
                     RK_STORE_STALE_LOOKED_AT_MAX, RK_STORE_STALE_ROOMS_MAX);
}

static void read_passes(const cJSON *list, rk_store_passes *passes) {
  const cJSON *item = NULL;
  cJSON_ArrayForEach(item, list) {
    rk_store_pass pass = {.stamp = rk_pg_whole(rk_pg_member(item, "stamp")),
                          .state = (rk_pass_state)rk_pg_whole(rk_pg_member(item, "state")),
                          .team = (uint32_t)rk_pg_whole(rk_pg_member(item, "team")),
                          .kept_ms = (uint32_t)rk_pg_whole(rk_pg_member(item, "kept_ms")),
                          .epoch = rk_pg_whole(rk_pg_member(item, "epoch"))};
    RK_STORE_SET(pass.player, rk_pg_text_member(item, "player"));
    RK_STORE_SET(pass.room, rk_pg_text_member(item, "room"));
    RK_PUSH(*passes, pass);
  }
}

void rk_pg_read_passage(const cJSON *answer, rk_store_result *result) {
  read_passes(rk_pg_member(answer, "passes"), &result->passes);
  read_passes(rk_pg_member(answer, "matched"), &result->matched);
  result->found = cJSON_IsTrue(rk_pg_member(answer, "found"));
}

/* See roomkeep.tickets' `summary`. */
void rk_pg_read_waiters(rk_store_result *result) {
  enum { TICKET, SINCE, GROUP, SIZE, RATING, WORDS, WORD_BYTES = 8, BYTES = WORDS * WORD_BYTES };
  for (size_t at = 0; at + BYTES <= result->record.size; at += BYTES) {
    uint64_t words[WORDS] = {0};
    for (size_t i = 0; i < BYTES; i++)
      words[i / WORD_BYTES] = words[i / WORD_BYTES] << 8 | result->record.bytes[at + i];
    rk_waiter waiter = {words[TICKET], words[SINCE], (int64_t)words[GROUP],
                        .size = (uint32_t)words[SIZE]};
    memcpy(&waiter.rating, &words[RATING], sizeof waiter.rating);
    RK_PUSH(result->waiters, waiter);
  }
  rk_buffer_free(&result->record);
}
