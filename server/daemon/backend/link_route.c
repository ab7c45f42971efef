#include "daemon/backend/link_route.h"

#include "daemon/backend/errand.h"

#include <strings.h>
#include <time.h>

enum { BODY_BYTES_MAX = 2 * RK_WIRE_TOKEN_BYTES_MAX };

/* The errand's `reply` is `{player}`, the guest's id. A repeat of a link that was made succeeds. */
static void on_linked(rk_errand *errand, rk_store_result *result) {
  const rk_store_note *link = rk_post_find_note(&result->post, "link/");
  if (result->status == RK_STORE_DONE ||
      (link && rk_text_is(rk_map_get(errand->reply, "player"), link->text)))
    rk_errand_reply(errand, rk_retain(errand->reply));
  else if (link || result->post.found)
    rk_errand_refuse(errand, 409, "The account has saves of its own.");
  else
    rk_errand_refuse(errand, 401, "bad-token: the guest's token works no more");
}

static void link_guest(rk_errand *errand, rk_value guest) {
  rk_post link = {RK_POST_LINK, .guest = rk_copy_text(guest.text)};
  const rk_served_game *game = NULL;
  for (size_t i = 0; (game = rk_games_at(errand->daemon->games, i)); i++)
    RK_PUSH(link.boxes, rk_copy_text(game->name));
  rk_map_set(&errand->reply, "player", rk_retain(guest));
  rk_errand_ask(errand, link, on_linked);
}

static void on_identified(void *context, const rk_identity *account) {
  rk_errand *errand = context;
  rk_key key = {rk_store_guest_key(errand->daemon->store), RK_STORE_KEY_BYTES};
  rk_value claims = rk_nil();
  const char *why = NULL;
  if (account->try_again || account->unsure) {
    rk_errand_refuse(errand, 503, "try-again: %s",
                     account->refusal ? account->refusal : "the store is away");
  } else if (account->refusal || account->guest) {
    rk_exchange_header(errand->exchange, "WWW-Authenticate: Bearer");
    rk_errand_refuse(errand, 401, "bad-token: %s",
                     account->refusal ? account->refusal : "the bearer must be an account");
  } else if (rk_token_read(key, rk_map_get(errand->body, "guest"), (double)time(NULL), &claims,
                           &why) != RK_TOKEN_GOOD) {
    rk_errand_refuse(errand, 401, "bad-token: \"guest\" must be a guest's token from this server");
  } else {
    RK_STORE_SET(errand->id, account->signed_id.text);
    link_guest(errand, rk_map_get(claims, "sub"));
  }
  rk_release(claims);
}

static void on_body(void *context, rk_exchange *exchange, const rk_buffer *body) {
  rk_daemon *daemon = context;
  rk_errand *errand = rk_errand_start(daemon, exchange, "", "");
  if (!rk_errand_read_json(errand, body)) return;
  if (rk_map_get(errand->body, "guest").type != RK_TEXT) {
    rk_errand_refuse(errand, 400, "Send {\"guest\": TOKEN}.");
    return;
  }
  const char *header = rk_http_head_header(rk_exchange_request(exchange), "Authorization");
  rk_value token = rk_text(header && !strncasecmp(header, "Bearer ", 7) ? header + 7 : "");
  rk_accounts_identify(daemon->accounts, token, on_identified, errand);
  rk_release(token);
}

void rk_link_route_answer(rk_exchange *exchange) {
  rk_exchange_read_body(exchange, BODY_BYTES_MAX, on_body);
}
