#include "keeper/knocks.h"

#include "room/admission.h"
#include "room/postbox.h"

enum { KNOCKS_PER_THOROUGH = 25 };

uint64_t rk_knocks_wake_us(const rk_keeper *keeper) {
  bool idle = !keeper->host.def.knock_ms || !keeper->rooms.count || keeper->draining ||
              keeper->knock_tag || keeper->host.away_since_us != RK_NEVER;
  return idle ? RK_NEVER : keeper->knock_us;
}

void rk_knocks_run(rk_keeper *keeper) {
  if (keeper->host.now_us < rk_knocks_wake_us(keeper)) return;
  rk_post knock = {RK_POST_KNOCK, .all = ++keeper->knocks % KNOCKS_PER_THOROUGH == 0};
  keeper->knock_tag = rk_host_ask_store(&keeper->host, NULL,
                                        (rk_store_request){.op = RK_STORE_POST, .post = knock});
  keeper->knock_us = keeper->host.now_us + keeper->host.def.knock_ms * RK_MS;
}

void rk_knocks_hear(rk_keeper *keeper, const rk_store_result *result) {
  keeper->knock_tag = 0;
  for (size_t i = 0; i < result->post.epochs.count; i++) {
    rk_room *room = rk_id_map_get(&keeper->rooms_by_epoch, result->post.epochs.items[i]);
    if (room) rk_postbox_ring(room, false);
  }
  for (size_t i = 0; i < result->post.notes.count; i++) {
    const rk_store_note *note = &result->post.notes.items[i];
    rk_room *room = rk_id_map_get(&keeper->rooms_by_epoch, note->epoch);
    rk_value player = rk_text(note->id + strlen("oust/"));
    if (room) rk_seat_oust(room, player, note->text, result->tag);
    rk_release(player);
  }
}
