#include "keeper/expiry.h"

#include "keeper/lobby.h"
#include "keeper/placement.h"
#include "room/charter.h"

#include <math.h>

enum { PAGE_MS = 250, ROUND_MS = 5000 };

uint64_t rk_expiry_wake_us(const rk_keeper *keeper) {
  return keeper->sweep.tag ? RK_NEVER : keeper->sweep.due_us;
}

static const rk_game *game_of(const rk_lobby *lobby) {
  return lobby->deployment ? lobby->deployment->edition->game : NULL;
}

/* Moves on to the next kind that expires. Returns NULL at the end of a round. */
static const rk_room_kind *find_kind(const rk_keeper *keeper, rk_sweep_place *place) {
  for (; place->lobby < keeper->lobbies.count; place->lobby++, place->kind = 0) {
    const rk_game *game = game_of(keeper->lobbies.items[place->lobby]);
    for (const rk_room_kind *kind = NULL; game && (kind = rk_room_kind_at(game, place->kind));
         place->kind++)
      if (isfinite(kind->keep_seconds)) return kind;
  }
  return NULL;
}

void rk_expiry_run(rk_keeper *keeper) {
  rk_sweep_place *place = &keeper->sweep;
  if (keeper->host.now_us < rk_expiry_wake_us(keeper)) return;
  bool starting = !place->lobby && !place->kind;
  const rk_room_kind *kind = find_kind(keeper, place);
  if (!kind || rk_registry_refusal(keeper) || keeper->load.full) {
    *place = (rk_sweep_place){.due_us = starting && !kind ? RK_NEVER
                                                          : keeper->host.now_us + ROUND_MS * RK_MS};
    return;
  }
  /* A room that keeps nothing has a record only if it did not close in order. */
  double seconds = kind->keep_seconds > 0 ? kind->keep_seconds : RK_REOPEN_SECONDS;
  rk_store_request request = {.op = RK_STORE_STALE, .age_ms = (uint64_t)ceil(seconds * 1000)};
  RK_STORE_SET(request.game, keeper->lobbies.items[place->lobby]->name.text);
  RK_STORE_SET(request.room, place->after);
  RK_STORE_SET(request.kind, rk_text_or(kind->name, ""));
  if (*request.kind) request.kind[kind->name.size] = '-';
  place->tag = rk_host_ask_store(&keeper->host, NULL, request);
}

void rk_expiry_answer(rk_keeper *keeper, const rk_store_result *result) {
  rk_sweep_place *place = &keeper->sweep;
  const rk_lobby *lobby = keeper->lobbies.items[place->lobby];
  const rk_room_kind *kind = rk_room_kind_at(game_of(lobby), place->kind);
  for (size_t i = 0; !keeper->draining && i < result->rooms.count; i++) {
    const char *id = result->rooms.items[i].id;
    if (rk_room_kind_of(game_of(lobby), id) != kind ||
        rk_registry_find(keeper, lobby->name.text, id) ||
        keeper->rooms.count >= keeper->host.def.rooms_max)
      continue;
    rk_value name = rk_text(id);
    rk_room *room =
        rk_keeper_add_room(keeper, lobby->deployment, name, rk_host_random(&keeper->host));
    rk_kept_of(room)->swept = true;
    rk_release(name);
  }
  RK_STORE_SET(place->after, result->holder.id);
  place->kind += !*place->after;
  place->tag = 0;
  place->due_us = keeper->host.now_us + PAGE_MS * RK_MS;
}
