#include "daemon/backend/room_route.h"

#include "daemon/backend/mail_routes.h"
#include "room/charter.h"

#include <sys/random.h>

/* A linked account plays as its guest. */
static rk_value played_as(rk_value player, const rk_post *links) {
  for (size_t i = 0; i < links->notes.count; i++)
    if (!strcmp(links->notes.items[i].id + strlen("link/"), player.text))
      return rk_text(links->notes.items[i].text);
  return rk_retain(player);
}

/* Gives the caller all of the kind's params. */
static const rk_room_kind *check(const rk_errand *errand, rk_value *params, rk_error *error) {
  const rk_room_kind *kind =
      rk_room_kind_require(rk_errand_game(errand), rk_map_get(errand->body, "kind"), error);
  size_t count = rk_list_count(rk_map_get(errand->body, "players"));
  if (!kind) return NULL;
  if (count > kind->settings.max_players)
    rk_fail(error, "such a room has %u seats, and there are %zu players.",
            (unsigned)kind->settings.max_players, count);
  else if (kind->access == RK_ACCESS_PERSONAL && count == 0)
    rk_fail(error, "a personal room needs its owner, as the first of \"players\".");
  else if (rk_room_params_check(kind, rk_map_get(errand->body, "params"), params, error))
    return kind;
  return NULL;
}

static void add_passes(rk_errand *errand, const char *room, const rk_post *links) {
  rk_value players = rk_map_get(errand->body, "players");
  for (size_t i = 0; i < rk_list_count(players); i++) {
    rk_value player = played_as(rk_list_at(players, i), links);
    rk_store_pass pass = {0};
    RK_ASSERT(getrandom(&pass.stamp, sizeof pass.stamp, 0) == sizeof pass.stamp);
    pass.stamp &= (uint64_t)RK_WHOLE_MAX;
    RK_STORE_SET(pass.player, player.text);
    RK_STORE_SET(pass.room, room);
    RK_PUSH(errand->passage.passes, pass);
    rk_release(player);
  }
}

static void make(rk_errand *errand, rk_store_result *links) {
  rk_value params = rk_nil();
  rk_error error;
  const rk_room_kind *kind = check(errand, &params, &error);
  if (!kind) {
    rk_errand_refuse(errand, 400, "%s", error.message);
    return;
  }
  rk_value first = rk_list_at(rk_map_get(errand->body, "players"), 0);
  bool owned = kind->access == RK_ACCESS_PERSONAL || kind->access == RK_ACCESS_PRIVATE;
  rk_value owner = owned && !rk_is_nil(first) ? played_as(first, &links->post) : rk_nil();
  rk_store_new_room made = {0};
  RK_STORE_SET(made.id,
               rk_keeper_name_room(errand->daemon->keeper, errand->game, kind, owner).text);
  rk_charter_encode_new(params, owner, &made.record);
  RK_PUSH(errand->passage.new_rooms, made);
  add_passes(errand, made.id, &links->post);
  rk_release(owner);
  rk_release(params);
  rk_post send = {RK_POST_SEND};
  rk_map_set(&errand->reply, "room", rk_text(made.id));
  if (rk_mail_add_key(errand, &send)) rk_errand_ask(errand, send, rk_mail_on_sent);
}

void rk_room_route_make(rk_errand *errand) {
  static const rk_vocabulary no_names = {0};
  static const rk_shape members[] = {
      {"kind", RK_SHAPE_TEXT},
      {"params", RK_SHAPE_TABLE},
      {"players", RK_SHAPE_LIST, .item = &rk_player_id_shape, .max = RK_PLAYERS_MAX},
      {0}};
  rk_error error;
  if (!rk_shape_accepts(&(rk_shape){.type = RK_SHAPE_RECORD, .members = members}, errand->body,
                        &no_names, "room", &error)) {
    rk_errand_refuse(errand, 400, "%s", error.message);
    return;
  }
  rk_value players = rk_map_get(errand->body, "players");
  rk_post recall = {RK_POST_RECALL};
  for (size_t i = 0; i < rk_list_count(players); i++)
    RK_PUSH(recall.notes, (rk_store_note){rk_post_name("link/", rk_list_at(players, i).text)});
  rk_errand_ask(errand, recall, make);
}
