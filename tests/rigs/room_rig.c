/* The real keeper and store on a clock that a test owns: room_rig GAME_DIR.
 *
 * It reads requests from standard input and answers each, both as msgpack behind a 4-byte length.
 * A request is `[nowUs]`, `[nowUs, connection, bytes]` for a message, or `[nowUs, connection]` for
 * a lost connection. A hello's token is taken for the player's id. The answer is `[wakeUs, ...]`
 * with
 * `[connection, bytes]` for each message and `[connection, code, reason]` for each close. */
#include "keeper/keeper.h"
#include "loader/loader.h"
#include "room/stream/steps.h"
#include "saves/store.h"

#include <stdio.h>

enum { CONNECTIONS_MAX = 256, BYTES_EXT = 0 };

typedef struct connection {
  struct rig *rig;
  rk_link *link;
  bool greeted;
} connection;

typedef struct rig {
  const char *game;
  rk_store *store;
  rk_keeper *keeper;
  uint64_t now_us;
  connection connections[CONNECTIONS_MAX];
  rk_steps outputs;
  rk_unpacker unpacker;
} rig;

static rk_buffer *start_output(connection *from, size_t count) {
  rk_buffer *out = rk_steps_next(&from->rig->outputs);
  rk_pack_array(out, count);
  rk_pack_int(out, from - from->rig->connections);
  return out;
}

static void on_send(void *context, uint8_t *bytes, size_t size) {
  rk_pack_ext(start_output(context, 2), BYTES_EXT, bytes, size);
}

static void on_close(void *context, rk_close code, const char *reason) {
  rk_buffer *out = start_output(context, 3);
  rk_pack_int(out, code);
  rk_pack_text(out, reason);
  ((connection *)context)->link = NULL;
}

static void on_log(void *context, const rk_room *room, rk_note level, const char *message) {
  (void)context;
  (void)room;
  if (level != RK_NOTE_INFO) (void)fprintf(stderr, "%s\n", message);
}

static uint64_t store_time_ms(void *context) { return ((rig *)context)->now_us / 1000; }

static void greet(rig *self, connection *from, const uint8_t *bytes, size_t size) {
  static const rk_link_ops ops = {on_send, on_close};
  rk_unpacker unpacker = {0};
  rk_message hello;
  rk_error error;
  RK_ASSERT(rk_message_decode(&unpacker, bytes, size, &hello, &error));
  rk_join join = {self->game,  "main",         hello.token.text, hello.token.text,
                  hello.name,  hello.session,  hello.attempt,    hello.resume,
                  .ops = &ops, .context = from};
  from->rig = self;
  from->greeted = true;
  from->link = rk_keeper_join(self->keeper, &join, self->now_us);
  rk_message_release(&hello);
  rk_unpacker_free(&unpacker);
}

static void run_request(rig *self, const msgpack_object_array *request) {
  self->now_us = request->ptr[0].via.u64;
  rk_keeper_advance(self->keeper, self->now_us);
  if (request->size == 1) return;
  RK_ASSERT(request->ptr[1].via.u64 < CONNECTIONS_MAX);
  connection *from = &self->connections[request->ptr[1].via.u64];
  if (request->size == 2) {
    if (from->link) rk_link_drop(from->link);
    from->link = NULL;
    return;
  }
  const msgpack_object_bin *message = &request->ptr[2].via.bin;
  if (!from->greeted)
    greet(self, from, (const uint8_t *)message->ptr, message->size);
  else if (from->link)
    rk_link_receive(from->link, (const uint8_t *)message->ptr, message->size, self->now_us);
}

static void serve_store(rig *self) {
  rk_store_request request;
  while (rk_keeper_take_request(self->keeper, &request)) {
    rk_store_result result;
    rk_store_run(self->store, &request, &result, 1);
    rk_store_request_free(&request);
    rk_keeper_answer(self->keeper, &result, self->now_us);
  }
}

static void write_answer(rig *self, rk_buffer *out) {
  out->size = 0;
  rk_pack_array(out, 1 + self->outputs.count);
  rk_pack_number(out, (double)rk_keeper_wake_us(self->keeper));
  rk_buffer_append(out, self->outputs.buffer.bytes, self->outputs.buffer.size);
  rk_steps_clear(&self->outputs);
  uint32_t size = (uint32_t)out->size;
  RK_ASSERT(fwrite(&size, sizeof size, 1, stdout) && fwrite(out->bytes, size, 1, stdout));
  RK_ASSERT(fflush(stdout) == 0);
}

static void serve(rig *self) {
  rk_buffer bytes = {0};
  for (uint32_t size; fread(&size, sizeof size, 1, stdin);) {
    bytes.size = 0;
    msgpack_object request;
    rk_error error;
    RK_ASSERT(fread(rk_buffer_extend(&bytes, size), size, 1, stdin));
    RK_ASSERT(rk_unpack(&self->unpacker, bytes.bytes, size, 1, &request, &error));
    run_request(self, &request.via.array);
    serve_store(self);
    write_answer(self, &bytes);
  }
  rk_buffer_free(&bytes);
}

int main(int argc, char **argv) {
  rk_report report = {0};
  RK_ASSERT(argc == 2);
  rk_loaded_game *loaded = rk_loader_load(&(rk_load_def){argv[1]}, &report);
  rk_report_free(&report);
  if (!loaded) return !rk_loader_load_or_tell(argv[1]);
  rig self = {.game = rk_game_name(loaded->game)};
  rk_error error;
  self.store = rk_store_open(&(rk_store_def){.now_ms = store_time_ms, .context = &self}, &error);
  RK_ASSERT(self.store);
  rk_host_def def = rk_keeper_defaults();
  def.hooks.log = on_log;
  self.keeper = rk_keeper_create(&def, 0);
  rk_edition edition = {loaded->game, rk_script_rules(loaded->script),
                        rk_script_page_sources(loaded->script)};
  rk_keeper_serve(self.keeper, &edition);

  serve(&self);

  rk_keeper_destroy(self.keeper);
  rk_store_close(self.store);
  rk_loader_destroy(loaded);
  rk_buffer_free(&self.outputs.buffer);
  rk_unpacker_free(&self.unpacker);
  return 0;
}
