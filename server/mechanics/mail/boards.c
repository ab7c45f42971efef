#include "mechanics/mail/boards.h"

#include "mechanics/characters/characters.h"
#include "mechanics/mail/outbox.h"

#include <math.h>
#include <stdio.h>

enum { BOARDS_MAX = 256, DAY_SECONDS = 86400, FIRST_MONDAY = 4 /* Days into 1970. */ };

static const rk_shape board_members[] = {
    {"keep", RK_SHAPE_TEXT, "What a player's scores come to.", .fallback = RK_TEXT_INIT("best"),
     .choices = RK_CHOICES("best", "sum", "last")},
    {"order", RK_SHAPE_TEXT, "Which scores rank first.", .fallback = RK_TEXT_INIT("high"),
     .choices = RK_CHOICES("high", "low")},
    {"period", RK_SHAPE_TEXT, "It starts empty each day, or each Monday, at 00:00 UTC.",
     .fallback = RK_TEXT_INIT("all"), .choices = RK_CHOICES("all", "day", "week")},
    {0}};

static rk_value boards_of(const rk_game *game) {
  return rk_map_get(rk_game_document(game), "boards");
}

bool rk_board_find(const rk_game *game, const char *name, double date, rk_board *board) {
  rk_value settings = rk_map_get(boards_of(game), name);
  if (rk_is_nil(settings)) return false;
  rk_value period = rk_member(board_members, settings, "period");
  double day = floor(date / DAY_SECONDS);
  if (rk_text_is(period, "all"))
    (void)snprintf(board->key, sizeof board->key, "%s", name);
  else
    (void)snprintf(board->key, sizeof board->key, "%s@%c%.0f", name, period.text[0],
                   rk_text_is(period, "day") ? day : floor((day - FIRST_MONDAY) / 7));
  board->low = rk_text_is(rk_member(board_members, settings, "order"), "low");
  board->keep = rk_member(board_members, settings, "keep");
  if (rk_text_is(board->keep, "best"))
    board->keep = board->low ? rk_literal("min") : rk_literal("max");
  return true;
}

static bool score(rk_call *call) {
  rk_board board;
  if (!rk_check_character(call->entities[1], call->error)) return false;
  RK_ASSERT(rk_board_find(rk_world_game(call->world), call->args[0].text, rk_world_now(call->world),
                          &board));
  const rk_component *identity = rk_get(call->entities[1], &rk_player_trait);
  RK_ASSERT(identity);
  const rk_value *player = identity->fields;
  rk_value entry = rk_map(), item = rk_map();
  rk_map_set(&entry, "board", rk_text(board.key));
  rk_map_set(&entry, "keep", rk_retain(board.keep));
  rk_map_set(&entry, "name", rk_retain(player[RK_PLAYER_NAME]));
  rk_map_set(&entry, "player", rk_retain(player[RK_PLAYER_ID]));
  rk_map_set(&entry, "score", call->args[2]);
  rk_map_set(&item, "score", entry);
  return rk_outbox_add(call->world, item, call->error);
}

static void declare(rk_game *game, rk_problems *problems) {
  for (size_t i = 0; i < rk_map_count(boards_of(game)); i++) {
    rk_value name = rk_map_key_at(boards_of(game), i);
    if (!rk_is_slug(name.text, name.size))
      rk_problem_add(problems, RK_BAD_VALUE, RK_AT_KEY(RK_AT_KEY(NULL, "boards"), name.text),
                     "\"%s\" cannot name a board. Use 1 to 64 of A-Z, a-z, 0-9, _ and -.",
                     name.text);
    rk_game_add_name(game, "board", name);
  }
}

const rk_mechanic rk_boards_mechanic = {
    .name = "boards",
    .settings = RK_MEMBERS({"boards", RK_SHAPE_TABLE, "Leaderboards, by name.", .max = BOARDS_MAX,
                            .item = RK_ITEM(.type = RK_SHAPE_RECORD, .members = board_members)}),
    .declare = declare,
    .verbs = (const rk_verb[]){
        {"score", score, "Gives the player a score on a board, once this is committed.",
         RK_MEMBERS({"board", RK_SHAPE_TEXT, .required = true, .names = "board"},
                    {"character", RK_SHAPE_ENTITY, .required = true},
                    {"score", RK_SHAPE_NUMBER, .required = true, .min = -RK_WHOLE_MAX,
                     .max = RK_WHOLE_MAX})},
        {0}}};
