#include "room/room_ids.h"

#include "saves/digest.h"

#include <inttypes.h>
#include <stdio.h>

enum { ID_BYTES = 12, DIGEST_DIGITS = 13 };

static rk_room_name name_by(rk_value kind, rk_digest sum) {
  rk_room_name name;
  size_t at = (size_t)snprintf(name.text, sizeof name.text, "%s%s", rk_text_or(kind, ""),
                               rk_is_nil(kind) ? "" : "-");
  for (size_t i = 0; i < ID_BYTES; i++, at += 2)
    (void)snprintf(name.text + at, sizeof name.text - at, "%02x", sum.bytes[i]);
  return name;
}

rk_room_name rk_room_id_secret(rk_host *host, rk_value kind) {
  rk_buffer input = {0};
  rk_buffer_append(&input, host->def.secret, sizeof host->def.secret);
  rk_buffer_printf(&input, "%" PRIx64, rk_host_random(host));
  return name_by(kind, rk_digest_take(&input));
}

rk_room_name rk_room_id_personal(const rk_host *host, rk_value game, rk_value kind,
                                 rk_value owner) {
  const rk_host_hooks *hooks = &host->def.hooks;
  const char *chosen =
      hooks->personal_room ? hooks->personal_room(hooks->context, kind, owner) : NULL;
  if (chosen) {
    rk_room_name name;
    RK_STORE_SET(name.text, chosen);
    return name;
  }
  rk_buffer input = {0};
  rk_buffer_printf(&input, "%s/%s/%s", game.text, rk_text_or(kind, ""), owner.text);
  return name_by(kind, rk_digest_take(&input));
}

uint64_t rk_params_digest(rk_value params) {
  rk_buffer input = {0};
  rk_pack_value(&input, params);
  rk_digest sum = rk_digest_take(&input);
  uint64_t bits = 0;
  for (size_t i = 0; i < sizeof bits; i++) bits = bits << 8 | sum.bytes[i];
  return bits >> (64 - 4 * DIGEST_DIGITS);
}

rk_room_name rk_room_id_stem(const rk_game *game, const rk_room_kind *kind, rk_value params) {
  bool public_is_kind = !rk_is_nil(rk_room_kind_of(game, "public-")->name);
  const char *start = rk_text_or(kind->name, public_is_kind ? "public_room" : "public");
  rk_room_name stem;
  if (rk_room_kind_has_params(kind))
    (void)snprintf(stem.text, sizeof stem.text, "%s-p%0*" PRIx64 "-", start, DIGEST_DIGITS,
                   rk_params_digest(params));
  else
    (void)snprintf(stem.text, sizeof stem.text, "%s-", start);
  return stem;
}

bool rk_room_id_has_params(const rk_room_kind *kind, const char *id) {
  if (!rk_room_kind_has_params(kind)) return false;
  for (const char *at = id; (at = strstr(at, "-p")); at++)
    if (strspn(at + 2, "0123456789abcdef") == DIGEST_DIGITS && at[2 + DIGEST_DIGITS] == '-')
      return true;
  return false;
}
