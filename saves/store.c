#include "saves/backend.h"

#include <openssl/rand.h>
#include <string.h>
#include <time.h>

rk_store *rk_store_open(const rk_store_def *def, rk_error *error) {
  rk_store base = {.bytes_max = def->bytes_max};
  if (RAND_bytes(base.guest_key, sizeof base.guest_key) != 1) {
    rk_fail(error, "cannot open the store: the system gave no random bytes for its guest key.");
    return NULL;
  }
  if (rk_store_is_url(def->location)) return rk_postgres_open(&base, def, error);
  if (def->location && rk_store_is_for_database(def->location)) {
    rk_fail(error,
            "cannot open the store: its name looks meant for PostgreSQL, but is no URL. Write "
            "it as postgres://USER:PASSWORD@HOST:PORT/DATABASE.");
    return NULL;
  }
  if (def->location && strstr(def->location, "://")) {
    rk_fail(error, "cannot open a \"%.*s\" store. Pass a file's path or a postgres:// URL.",
            (int)strcspn(def->location, ":"), def->location);
    return NULL;
  }
  return rk_sqlite_open(&base, def, error);
}

void rk_store_close(rk_store *store) {
  if (store) store->backend->close(store);
}

static bool concerns_one_room(rk_store_op op) {
  return op == RK_STORE_CLAIM || op == RK_STORE_ADMIT || op == RK_STORE_COMMIT;
}

static void fail_all(rk_store_result *results, size_t count, rk_store_status status,
                     const rk_error *error) {
  for (size_t i = 0; i < count; i++) {
    rk_store_result_free(&results[i]);
    results[i] = (rk_store_result){.status = status, .problem = rk_copy_text(error->message)};
  }
}

/* One request must not stop every room that shares its batch. So a batch that it spoils is run
 * again in halves, which finds it in a few waits for the disk. Returns false if the store is away.
 */
static bool run_batch(rk_store *store, const rk_store_request *requests, rk_store_result *results,
                      size_t count, rk_error *error) {
  rk_batch_outcome outcome = store->backend->run(store, requests, results, count, error);
  if (outcome == RK_BATCH_DONE) return true;
  if (outcome == RK_BATCH_AWAY || count == 1) {
    bool rejected = outcome == RK_BATCH_REJECTED && concerns_one_room(requests->op);
    fail_all(results, count, rejected ? RK_STORE_REJECTED : RK_STORE_AWAY, error);
    return outcome != RK_BATCH_AWAY;
  }
  for (size_t i = 0; i < count; i++) rk_store_result_free(&results[i]);
  size_t half = count / 2;
  if (run_batch(store, requests, results, half, error))
    return run_batch(store, requests + half, results + half, count - half, error);
  fail_all(results + half, count - half, RK_STORE_AWAY, error);
  return false;
}

void rk_store_run(rk_store *store, const rk_store_request *requests, rk_store_result *results,
                  size_t count) {
  if (count == 0) return;
  rk_error error;
  memset(results, 0, count * sizeof *results);
  run_batch(store, requests, results, count, &error);
  for (size_t i = 0; i < count; i++) {
    if (store->bytes_max && results[i].bytes > store->bytes_max) results[i].cramped = true;
    results[i].op = requests[i].op;
    results[i].tag = requests[i].tag;
  }
}

const char *rk_store_name(const rk_store *store) { return store->name; }
bool rk_store_shared(const rk_store *store) { return store->shared; }
const uint8_t *rk_store_guest_key(const rk_store *store) { return store->guest_key; }

bool rk_store_scan(rk_store *store, rk_store_filter filter, rk_store_visit visit, void *context,
                   rk_error *error) {
  return store->backend->scan(store, filter, visit, context, error);
}

bool rk_store_check(rk_store *store, rk_error *error) {
  return !store->backend->check || store->backend->check(store, error);
}

bool rk_store_erase(rk_store *store, rk_store_filter record, rk_error *error) {
  bool found = false;
  if (!store->backend->erase(store, record, &found, error)) return false;
  return found || rk_fail(error, "%s has no %s \"%s\" in the game \"%s\".", store->name,
                          record.kind == RK_STORE_ROOM ? "room" : "player", record.id, record.game);
}

bool rk_store_now(rk_store *store, uint64_t *now_ms, rk_error *error) {
  return store->backend->now(store, now_ms, error);
}

bool rk_store_prune(rk_store *store, rk_store_stale *records, size_t count, bool dry_run,
                    rk_error *error) {
  RK_ASSERT(count <= RK_STORE_PRUNE_MAX);
  return store->backend->prune(store, records, count, dry_run, error);
}

static bool copy_entry(void *context, const rk_store_entry *entry, rk_error *error) {
  const rk_store_copy_def *def = context;
  if (def->inspect && !def->inspect(def->context, entry, error)) return false;
  return def->to->backend->fill(def->to, entry, error);
}

bool rk_store_copy(const rk_store_copy_def *def, rk_error *error) {
  rk_store *to = def->to;
  rk_store_copy_def copy = *def;
  bool had_records = false;
  bool copied = to->backend->begin_fill(to, def->from->guest_key, &had_records, error);
  if (copied && had_records && !def->replace)
    copied = rk_fail(error,
                     "%s already holds saves. Back it up, then pass --replace to put those of %s "
                     "in their place.",
                     to->name, def->from->name);
  copied = copied && rk_store_scan(def->from, (rk_store_filter){0}, copy_entry, &copy, error);
  rk_error ignored;
  if (!to->backend->end_fill(to, copied, copied ? error : &ignored) || !copied) return false;
  memcpy(to->guest_key, def->from->guest_key, sizeof to->guest_key);
  return true;
}

bool rk_store_commit_writes(const rk_store_request *commit) {
  for (size_t i = 0; i < commit->players.count; i++)
    if (commit->players.items[i].record.size) return true;
  return commit->record.size || commit->clear;
}

uint64_t rk_store_monotonic_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
