/* The keeper's traffic with the store: requests out, results to whoever asked, the renewal of every
 * lease in one request, and the judgement of whether the store is well. */
#include "room/internal.h"

/* A renewal also brings the players whom other hosts want, so this bounds a move between hosts. */
enum { RENEWALS_PER_LEASE = 5, RENEW_AGAIN_MS = 200 };

static uint64_t lease_us(const rk_keeper *keeper) { return keeper->def.lease_ms * RK_MS; }

rk_store_request rk_request_for(const rk_room *room, rk_store_op op) {
  rk_store_request request = {.op = op, .epoch = room->epoch, .listed = room->settings->listed};
  RK_STORE_SET(request.game, room->game.text);
  RK_STORE_SET(request.room, room->id.text);
  return request;
}

/* Answers its tag. The result goes to `room`, where there is one and it is still here. */
uint64_t rk_request_send(rk_keeper *keeper, rk_room *room, rk_store_request taken_request) {
  taken_request.tag = keeper->next_tag++;
  taken_request.host = keeper->def.host;
  taken_request.lease_ms = keeper->def.lease_ms;
  if (room) rk_id_map_put(&keeper->rooms_by_tag, taken_request.tag, room);
  RK_PUSH(keeper->outbox, taken_request);
  return taken_request.tag;
}

bool rk_keeper_take_request(rk_keeper *keeper, rk_store_request *request) {
  if (keeper->outbox_taken == keeper->outbox.count) {
    keeper->outbox_taken = keeper->outbox.count = 0;
    return false;
  }
  *request = keeper->outbox.items[keeper->outbox_taken++];
  return true;
}

static void go_away(rk_keeper *keeper, uint64_t since_us, const char *problem) {
  if (keeper->away_since_us != RK_NEVER) return;
  keeper->away_since_us = since_us;
  rk_keeper_log(keeper, NULL, RK_NOTE_ERROR,
                "the store is away, so no one is admitted, and rooms pause after %g s: %s",
                keeper->def.pause_ms / 1000.0, problem ? problem : "it gave no reason");
}

static void judge_recovery(rk_keeper *keeper) {
  if (keeper->away_since_us == RK_NEVER || keeper->store_failed || keeper->commits_failing) return;
  rk_keeper_log(keeper, NULL, RK_NOTE_INFO, "the store is back, after %.1f s",
                (double)(keeper->now_us - keeper->away_since_us) / RK_SECOND);
  keeper->away_since_us = RK_NEVER;
}

static void renew(rk_keeper *keeper) {
  rk_store_request request = {.op = RK_STORE_RENEW};
  for (size_t i = 0; i < keeper->rooms.count; i++) {
    const rk_room *room = keeper->rooms.items[i];
    if (room->state == RK_ROOM_CLAIMING) continue;
    RK_PUSH(request.leases,
            (rk_store_lease){.epoch = room->epoch,
                             .players = (uint32_t)rk_load_seats_listed(room),
                             .listed = room->settings->listed && room->state == RK_ROOM_OPEN});
  }
  keeper->renewal_tag = rk_request_send(keeper, NULL, request);
  keeper->renewal_us = keeper->now_us;
}

uint64_t rk_leases_wake_us(const rk_keeper *keeper) {
  if (!keeper->renewal_tag) return keeper->renewal_us;
  return keeper->store_failed ? RK_NEVER : keeper->renewal_us + lease_us(keeper);
}

void rk_leases_run(rk_keeper *keeper) {
  if (keeper->now_us < rk_leases_wake_us(keeper)) return;
  if (!keeper->renewal_tag) {
    renew(keeper);
    return;
  }
  keeper->store_failed = true;
  go_away(keeper, keeper->renewal_us, "it has not answered for a whole lease");
}

static void set_cramped(rk_keeper *keeper, bool cramped) {
  if (cramped == keeper->cramped) return;
  keeper->cramped = cramped;
  if (cramped)
    rk_keeper_log(keeper, NULL, RK_NOTE_ERROR,
                  "the store is short of space, so it takes no new guest and no guest's new room. "
                  "Free some disk, prune the store, or raise its limit.");
  else
    rk_keeper_log(keeper, NULL, RK_NOTE_INFO, "the store has space again");
}

static void renewed(rk_keeper *keeper, const rk_store_result *result) {
  keeper->renewal_tag = 0;
  if (result->status != RK_STORE_DONE) {
    keeper->renewal_us = keeper->now_us + RENEW_AGAIN_MS * RK_MS;
    return;
  }
  keeper->renewal_us += lease_us(keeper) / RENEWALS_PER_LEASE;
  keeper->store_failed = false;
  keeper->stats.store_bytes = result->bytes;
  keeper->stats.store_cramped = result->cramped;
  set_cramped(keeper, result->cramped);
  for (size_t i = 0; i < result->fenced.count; i++) {
    rk_room *room = rk_id_map_get(&keeper->rooms_by_epoch, result->fenced.items[i]);
    /* A closing room may have ended its own epoch. Its commit's answer will say. */
    if (room && room->state == RK_ROOM_OPEN) rk_room_fenced(room);
  }
  for (size_t i = 0; i < result->wanted.count; i++) {
    const rk_store_want *want = &result->wanted.items[i];
    rk_room *room = rk_id_map_get(&keeper->rooms_by_epoch, want->epoch);
    if (!room) continue;
    rk_value player = rk_text(want->player);
    rk_seat_wanted(room, player, result->tag);
    rk_release(player);
  }
}

static void reject_claim(rk_room *room, const rk_error *cause) {
  rk_lobby_shun(room);
  rk_waiting_close(room, RK_CLOSE_DAMAGED, "the store rejected the room");
  rk_room_fail(room, "cannot be opened", cause);
  rk_room_finish(room);
}

static void reject_admission(rk_room *room, uint64_t tag, const rk_error *cause) {
  for (size_t i = 0; i < room->seats.count; i++) {
    rk_seat *seat = room->seats.items[i];
    if (seat->state != RK_SEAT_ADMITTING || seat->tag != tag) continue;
    room->keeper->stats.records_refused++;
    rk_keeper_log(room->keeper, room, RK_NOTE_ERROR, "player \"%s\" cannot join: %s",
                  seat->player.text, cause->message);
    if (seat->link) rk_link_close(seat->link, RK_CLOSE_DAMAGED, "the store rejected your save");
    rk_seat_remove(seat, RK_CLOSE_DAMAGED);
    return;
  }
}

/* The room's next request gives up its lease and its players, and writes nothing. */
static void reject_commit(rk_room *room, const rk_error *cause) {
  bool was_giving_up = room->checkpoint.request.release && room->ending == RK_END_ABANDON;
  if (was_giving_up) {
    rk_room_finish(room); /* Its lease runs out instead. */
    return;
  }
  rk_checkpoint_forget(room);
  rk_lobby_shun(room);
  for (size_t i = 0; i < room->seats.count; i++) {
    rk_seat *seat = room->seats.items[i];
    if (seat->link && !seat->farewell)
      rk_link_close(seat->link, RK_CLOSE_TRY_AGAIN, "the store rejected the room's checkpoint");
  }
  rk_room_fail(room, "cannot be saved, and returns to its last checkpoint", cause);
}

/* The fault is one room's or one player's. The store is well, and so the host stays ready. */
static void reject(rk_room *room, const rk_store_result *result) {
  rk_error cause;
  rk_fail(&cause, "the store rejected it: %s",
          result->problem ? result->problem : "it gave no reason");
  room->keeper->stats.store_rejections++;
  if (result->op == RK_STORE_CLAIM) reject_claim(room, &cause);
  if (result->op == RK_STORE_ADMIT) reject_admission(room, result->tag, &cause);
  if (result->op == RK_STORE_COMMIT) reject_commit(room, &cause);
}

static void dispatch(rk_keeper *keeper, const rk_store_result *result) {
  rk_room *room = rk_id_map_get(&keeper->rooms_by_tag, result->tag);
  if (room) rk_id_map_put(&keeper->rooms_by_tag, result->tag, NULL);
  if (room && room->tag == result->tag) room->tag = 0;
  if (result->op == RK_STORE_RENEW) renewed(keeper, result);
  if (result->op == RK_STORE_LIST) rk_lobby_answer(keeper, result);
  if (!room) return;
  if (result->status == RK_STORE_REJECTED) {
    reject(room, result);
    return;
  }
  if (result->op == RK_STORE_CLAIM) rk_room_claimed(room, result);
  if (result->op == RK_STORE_ADMIT) rk_seat_admitted(room, result);
  if (result->op == RK_STORE_COMMIT) rk_checkpoint_answer(room, result);
}

void rk_keeper_answer(rk_keeper *keeper, rk_store_result *result, uint64_t now_us) {
  rk_keeper_set_time(keeper, now_us);
  if (result->status == RK_STORE_AWAY) {
    keeper->stats.store_failures++;
    keeper->store_failed = true;
    go_away(keeper, keeper->now_us, result->problem);
    uint64_t soon_us = now_us + RENEW_AGAIN_MS * RK_MS;
    if (!keeper->renewal_tag && keeper->renewal_us > soon_us) keeper->renewal_us = soon_us;
  }
  /* Opening a room, and making its next checkpoint, are that room's time. It may be gone after. */
  const rk_room *asker = rk_id_map_get(&keeper->rooms_by_tag, result->tag);
  uint64_t epoch = asker && asker->epoch ? asker->epoch : result->epoch;
  rk_load_charge(keeper, NULL);
  dispatch(keeper, result);
  rk_load_charge(keeper, epoch ? rk_id_map_get(&keeper->rooms_by_epoch, epoch) : NULL);
  judge_recovery(keeper);
  rk_store_result_free(result);
}
