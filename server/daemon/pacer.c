#include "daemon/pacer.h"

#include <time.h>

/* For opening rooms, in one turn of the loop. */
enum { OPENING_SLICE_US = 8000 };

struct rk_pacer {
  rk_pacer_def def;
  rk_store_thread *thread;
  uv_prepare_t before_poll;
  uv_check_t after_poll;
  uv_timer_t alarm;
  unsigned handles;
  RK_ARRAY(rk_store_result) claims; /* Answered by the store, and not yet passed on. */
};

static void on_answer(void *context, rk_store_request *request, rk_store_result *result,
                      double waited_seconds) {
  (void)request;
  (void)waited_seconds;
  rk_pacer *pacer = context;
  if (result->op != RK_STORE_CLAIM || result->status != RK_STORE_DONE) {
    rk_keeper_answer(pacer->def.keeper, result, rk_now_us());
    return;
  }
  RK_PUSH(pacer->claims, *result);
  *result = (rk_store_result){0};
}

/* A batch can open hundreds of rooms, and the ticks of those in play go on between them. */
static void open_rooms(rk_pacer *pacer) {
  if (!pacer->claims.count) return;
  for (uint64_t began_us = rk_now_us(), now_us = began_us;
       pacer->claims.count && now_us - began_us < OPENING_SLICE_US; now_us = rk_now_us()) {
    rk_keeper_answer(pacer->def.keeper, &pacer->claims.items[0], now_us);
    RK_REMOVE(pacer->claims, 0);
  }
}

/* It only ends the poll. Ticks run after that, so that they have the inputs which it read. */
static void on_alarm(uv_timer_t *timer) { (void)timer; }

static void sleep_until(uint64_t us) {
  struct timespec until = {.tv_sec = (time_t)(us / 1000000),
                           .tv_nsec = (long)(us % 1000000) * 1000};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static bool submit_requests(rk_pacer *pacer) {
  bool any = false;
  for (rk_store_request request; rk_keeper_take_request(pacer->def.keeper, &request); any = true)
    rk_store_thread_submit(pacer->thread, &request);
  return any;
}

static void before_poll(uv_prepare_t *handle) {
  rk_pacer *pacer = handle->data;
  /* What is submitted this late in a turn reaches the store's thread only in the next. */
  bool hurry = submit_requests(pacer) || pacer->claims.count;
  uv_update_time(pacer->def.loop);
  uint64_t now_us = rk_now_us(), wake_us = rk_keeper_wake_us(pacer->def.keeper);
  uint64_t wait_us = wake_us > now_us && !hurry ? wake_us - now_us : 0;
  uv_timer_start(&pacer->alarm, on_alarm, wait_us / 1000 + (wait_us % 1000 != 0), 0);

  uint64_t patience_us = pacer->def.patience_us(pacer->def.context);
  if (!patience_us || uv_backend_timeout(pacer->def.loop) == 0) return;
  sleep_until(now_us + (wait_us < patience_us ? wait_us : patience_us));
  uv_timer_start(&pacer->alarm, on_alarm, 0, 0);
}

static void after_poll(uv_check_t *handle) {
  rk_pacer *pacer = handle->data;
  uint64_t now_us = rk_now_us();
  if (now_us >= rk_keeper_wake_us(pacer->def.keeper)) {
    rk_keeper_advance(pacer->def.keeper, now_us);
    pacer->def.advanced(pacer->def.context);
  }
  open_rooms(pacer);
  submit_requests(pacer);
}

rk_pacer *rk_pacer_create(const rk_pacer_def *def, rk_error *error) {
  rk_pacer *pacer = rk_alloc(sizeof *pacer);
  pacer->def = *def;
  pacer->thread = rk_store_thread_create(
      &(rk_store_thread_def){
          .loop = def->loop, .store = def->store, .answer = on_answer, .context = pacer},
      error);
  if (!pacer->thread) {
    free(pacer);
    return NULL;
  }
  uv_prepare_init(def->loop, &pacer->before_poll);
  uv_check_init(def->loop, &pacer->after_poll);
  uv_timer_init(def->loop, &pacer->alarm);
  pacer->before_poll.data = pacer->after_poll.data = pacer->alarm.data = pacer;
  pacer->handles = 3;
  uv_prepare_start(&pacer->before_poll, before_poll);
  uv_check_start(&pacer->after_poll, after_poll);
  return pacer;
}

size_t rk_pacer_pending(const rk_pacer *pacer) { return rk_store_thread_pending(pacer->thread); }

static void on_closed(uv_handle_t *handle) {
  rk_pacer *pacer = handle->data;
  if (--pacer->handles == 0) free(pacer);
}

void rk_pacer_destroy(rk_pacer *pacer) {
  if (!pacer) return;
  rk_store_thread_destroy(pacer->thread);
  for (size_t i = 0; i < pacer->claims.count; i++) rk_store_result_free(&pacer->claims.items[i]);
  free(pacer->claims.items);
  uv_close((uv_handle_t *)&pacer->before_poll, on_closed);
  uv_close((uv_handle_t *)&pacer->after_poll, on_closed);
  uv_close((uv_handle_t *)&pacer->alarm, on_closed);
}
