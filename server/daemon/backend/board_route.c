#include "daemon/backend/board_route.h"

#include "daemon/backend/errand.h"
#include "mechanics/mail/boards.h"

#include <time.h>

enum { TOP_PLAYERS = 100 };

static rk_value describe(const rk_score *score, uint64_t rank) {
  rk_value row = rk_map();
  rk_map_set(&row, "name", score->name ? rk_text(score->name) : rk_nil());
  rk_map_set(&row, "player", rk_text(score->player));
  rk_map_set(&row, "rank", rk_number((double)rank));
  rk_map_set(&row, "score", rk_number(score->score));
  return row;
}

/* Equal scores share a rank. Only the player's own comes ranked from the store. */
static void on_ranked(rk_errand *errand, rk_store_result *result) {
  rk_value top = rk_list(), own = rk_nil(), reply = rk_map();
  const rk_score *scores = result->post.scores.items;
  for (size_t i = 0, rank = 1; i < result->post.scores.count; i++) {
    if (i > 0 && scores[i].score != scores[i - 1].score) rank = i + 1;
    if (scores[i].rank)
      rk_replace(&own, describe(&scores[i], scores[i].rank));
    else
      rk_list_push(&top, describe(&scores[i], rank));
  }
  rk_map_set(&reply, "own", own);
  rk_map_set(&reply, "top", top);
  rk_errand_reply(errand, reply);
}

/* The errand's `body` is the board's name. */
static void rank(rk_errand *errand, rk_store_result *result) {
  (void)result;
  const rk_game *game = rk_errand_game(errand);
  rk_board board;
  if (!game || !rk_board_find(game, errand->body.text, (double)time(NULL), &board)) {
    rk_errand_refuse(errand, 404, "There is no such board.");
    return;
  }
  rk_errand_ask(errand,
                (rk_post){RK_POST_RANK, .low = board.low, .limit = TOP_PLAYERS,
                          .board = rk_copy_text(board.key)},
                on_ranked);
}

void rk_board_answer(rk_daemon *daemon, rk_exchange *exchange, const char *path) {
  if (!rk_exchange_allows(exchange, "GET, HEAD")) return;
  const char *name = *path ? strchr(path + 1, '/') : NULL;
  if (!name || !rk_is_slug(path + 1, (size_t)(name - path - 1))) {
    rk_exchange_say(exchange, 404, "A board is at /boards/GAME/NAME.");
    return;
  }
  char player[RK_STORE_PLAYER_BYTES_MAX + 1];
  if (!rk_http_head_parameter(rk_exchange_request(exchange), "player", player, sizeof player) ||
      !rk_is_utf8(player, strlen(player)))
    player[0] = '\0';
  rk_errand *errand = rk_errand_start(daemon, exchange, "", player);
  memcpy(errand->game, path + 1, (size_t)(name - path - 1));
  errand->body = rk_text(name + 1);
  if (*player)
    rk_errand_follow_link(errand, rank);
  else
    rank(errand, NULL);
}
