#include "keeper/lobby.h"

#include "room/whole.h"

#include <inttypes.h>
#include <stdio.h>

enum { PROMISE_SECONDS = 3, SHUN_SECONDS = 600, PROMISES_MAX = 1024, CALLERS_MAX = 4096 };

typedef RK_ARRAY(rk_store_room) listing;

rk_lobby *rk_lobby_find(const rk_keeper *keeper, const char *game) {
  for (size_t i = 0; i < keeper->lobbies.count; i++)
    if (rk_text_is(keeper->lobbies.items[i]->name, game)) return keeper->lobbies.items[i];
  return NULL;
}

rk_lobby *rk_lobby_create(rk_keeper *keeper, const char *game) {
  rk_lobby *lobby = rk_alloc(sizeof *lobby);
  lobby->name = rk_text(game);
  RK_PUSH(keeper->lobbies, lobby);
  return lobby;
}

void rk_lobby_destroy(rk_lobby *lobby) {
  rk_release(lobby->name);
  free(lobby->callers.items);
  free(lobby->promises.items);
  free(lobby);
}

static const rk_room_settings *settings_of(const rk_lobby *lobby) {
  return rk_game_room(lobby->deployment->edition->game);
}

static void ask(rk_keeper *keeper, rk_lobby *lobby, bool filtered) {
  rk_store_request request = {.op = RK_STORE_LIST,
                              .players_below = filtered ? settings_of(lobby)->max_players : 0};
  RK_STORE_SET(request.game, lobby->name.text);
  lobby->filtered = filtered;
  lobby->tag = rk_host_ask_store(&keeper->host, NULL, request);
}

bool rk_lobby_call(rk_keeper *keeper, const char *game, rk_lobby_caller caller, uint64_t now_us) {
  rk_host_set_time(&keeper->host, now_us);
  rk_lobby *lobby = rk_lobby_find(keeper, game);
  if (!lobby) return false;
  if (lobby->callers.count == CALLERS_MAX) {
    /* The store is not keeping up. The caller who has waited longest is told so. */
    const rk_host_hooks *hooks = &keeper->host.def.hooks;
    if (hooks->listed) hooks->listed(hooks->context, lobby->callers.items[0].tag, rk_nil());
    RK_REMOVE(lobby->callers, 0);
  }
  RK_PUSH(lobby->callers, caller);
  if (!lobby->tag) ask(keeper, lobby, false);
  return true;
}

static rk_promise *find_promise(const rk_lobby *lobby, const char *room) {
  for (size_t i = 0; i < lobby->promises.count; i++)
    if (!strcmp(lobby->promises.items[i].room, room)) return &lobby->promises.items[i];
  return NULL;
}

void rk_lobby_arrived(rk_lobby *lobby, const char *room) {
  rk_promise *promise = find_promise(lobby, room);
  if (promise && promise->seats) promise->seats--;
}

static void promise_seats(rk_lobby *lobby, const char *room, unsigned seats, uint64_t until_us) {
  if (!find_promise(lobby, room)) {
    if (lobby->promises.count == PROMISES_MAX) RK_REMOVE(lobby->promises, 0);
    rk_promise promise = {0};
    RK_STORE_SET(promise.room, room);
    RK_PUSH(lobby->promises, promise);
  }
  rk_promise *promise = find_promise(lobby, room);
  if (promise->seats < RK_PLAYERS_MAX) promise->seats += seats;
  promise->until_us = until_us;
}

/* It is in no listing, so quick join would name it for ever. It counts as full instead. */
void rk_lobby_shun(const rk_room *room) {
  rk_lobby *lobby = rk_lobby_find(rk_keeper_of(room), room->game.text);
  uint64_t until_us = room->host->now_us + SHUN_SECONDS * RK_SECOND;
  if (lobby) promise_seats(lobby, room->id.text, RK_PLAYERS_MAX, until_us);
}

void rk_lobby_rest(const rk_room *room, uint64_t seconds) {
  rk_lobby *lobby = rk_lobby_find(rk_keeper_of(room), room->game.text);
  uint64_t until_us = room->host->now_us + seconds * RK_SECOND;
  if (!lobby) return;
  promise_seats(lobby, room->id.text, RK_PLAYERS_MAX, until_us);
  find_promise(lobby, room->id.text)->rest_until_us = until_us;
}

bool rk_lobby_is_resting(const rk_lobby *lobby, const char *room, uint64_t now_us) {
  const rk_promise *promise = find_promise(lobby, room);
  return promise && now_us < promise->rest_until_us;
}

static rk_store_room *row_for(listing *rooms, const char *id) {
  for (size_t i = 0; i < rooms->count; i++)
    if (!strcmp(rooms->items[i].id, id)) return &rooms->items[i];
  RK_PUSH(*rooms, (rk_store_room){0});
  RK_STORE_SET(rooms->items[rooms->count - 1].id, id);
  return &rooms->items[rooms->count - 1];
}

static int fullest_first(const void *left, const void *right) {
  const rk_store_room *a = left, *b = right;
  return a->players != b->players ? (a->players > b->players ? -1 : 1) : strcmp(a->id, b->id);
}

static listing gather(const rk_keeper *keeper, const rk_lobby *lobby,
                      const rk_store_result *result) {
  listing rooms = {0};
  if (!settings_of(lobby)->listed) return rooms;
  for (size_t i = 0; i < result->rooms.count; i++)
    if (result->rooms.items[i].host.id != keeper->host.def.host.id)
      RK_PUSH(rooms, result->rooms.items[i]);
  for (size_t i = 0; i < keeper->rooms.count; i++) {
    const rk_room *room = keeper->rooms.items[i];
    if (room->state != RK_ROOM_OPEN || !rk_equal(room->game, lobby->name)) continue;
    rk_store_room row = {.players = (uint32_t)rk_seats_listed(room)};
    RK_STORE_SET(row.id, room->id.text);
    RK_PUSH(rooms, row);
  }
  if (rooms.count) qsort(rooms.items, rooms.count, sizeof *rooms.items, fullest_first);
  return rooms;
}

static rk_value describe(const rk_lobby *lobby, const listing *rooms) {
  rk_value list = rk_list(), answer = rk_map();
  for (size_t i = 0; i < rooms->count && i < RK_STORE_LIST_ROOMS_MAX; i++) {
    rk_value room = rk_map();
    rk_map_set(&room, "id", rk_text(rooms->items[i].id));
    rk_map_set(&room, "maxPlayers", rk_whole(settings_of(lobby)->max_players));
    rk_map_set(&room, "players", rk_whole(rooms->items[i].players));
    rk_list_push(&list, room);
  }
  rk_map_set(&answer, "rooms", list);
  return answer;
}

static void count_promises(rk_lobby *lobby, listing *rooms, uint64_t now_us) {
  for (size_t i = lobby->promises.count; i-- > 0;) {
    const rk_promise *promise = &lobby->promises.items[i];
    if (promise->seats && promise->until_us > now_us)
      row_for(rooms, promise->room)->players += promise->seats;
    else
      RK_REMOVE(lobby->promises, i);
  }
}

/* Public rooms are numbered, so hosts that are asked at once name the same one, and saved rooms are
 * used again. That needs a whole listing; without one the name is random. */
static rk_store_room *another_room(rk_keeper *keeper, listing *rooms, bool numbered) {
  char id[RK_STORE_NAME_BYTES_MAX + 1];
  for (size_t count = rooms->count, number = 1;; number++) {
    if (numbered)
      (void)snprintf(id, sizeof id, "public-%zu", number);
    else
      (void)snprintf(id, sizeof id, "%016" PRIx64, rk_host_random(&keeper->host));
    rk_store_room *room = row_for(rooms, id);
    if (rooms->count > count) return room;
  }
}

static rk_value pick(rk_keeper *keeper, rk_lobby *lobby, listing *rooms) {
  const rk_room_settings *settings = settings_of(lobby);
  rk_store_room *best = NULL;
  for (size_t i = 0; settings->listed && i < rooms->count; i++) {
    rk_store_room *room = &rooms->items[i];
    if (room->players < settings->max_players && (!best || room->players > best->players))
      best = room;
  }
  if (!best) best = another_room(keeper, rooms, settings->listed && !lobby->filtered);
  best->players++;
  if (settings->listed)
    promise_seats(lobby, best->id, 1, keeper->host.now_us + PROMISE_SECONDS * RK_SECOND);
  rk_value answer = rk_map();
  rk_map_set(&answer, "room", rk_text(best->id));
  return answer;
}

void rk_lobby_answer(rk_keeper *keeper, const rk_store_result *result) {
  size_t at = 0;
  while (keeper->lobbies.items[at]->tag != result->tag) at++;
  rk_lobby *lobby = keeper->lobbies.items[at];
  bool away = result->status != RK_STORE_DONE;
  /* A listing that was cut short may hold nothing but full rooms. */
  bool cut = !lobby->filtered && result->rooms.count >= RK_STORE_LIST_ROOMS_MAX;
  listing rooms = gather(keeper, lobby, result);
  rk_value whole = describe(lobby, &rooms);
  count_promises(lobby, &rooms, keeper->host.now_us);

  const rk_host_hooks *hooks = &keeper->host.def.hooks;
  size_t kept = 0;
  for (size_t i = 0; i < lobby->callers.count; i++) {
    rk_lobby_caller caller = lobby->callers.items[i];
    if (!away && (caller.quick ? cut : lobby->filtered)) {
      lobby->callers.items[kept++] = caller;
      continue;
    }
    rk_value answer = away           ? rk_nil()
                      : caller.quick ? pick(keeper, lobby, &rooms)
                                     : rk_retain(whole);
    if (hooks->listed) hooks->listed(hooks->context, caller.tag, answer);
    rk_release(answer);
  }
  lobby->callers.count = kept;
  lobby->tag = 0;
  if (kept) ask(keeper, lobby, cut);
  rk_release(whole);
  free(rooms.items);
}
