/* Any bytes from a page are refused with a reason fit for a close frame, or are a message that
 * encodes and decodes to itself. */
#include "base/text.h"
#include "protocol/wire.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_round_trip(rk_unpacker *unpacker, const rk_message *message) {
  rk_buffer first = {0}, second = {0};
  rk_message again;
  rk_error error;
  rk_message_encode(&first, message);
  /* A whole float may take more bytes as an integer, and so pass the limit. */
  if (first.size <= RK_WIRE_MESSAGE_BYTES_MAX) {
    RK_ASSERT(rk_message_decode(unpacker, first.bytes, first.size, &again, &error));
    RK_ASSERT(rk_equal(again.payload, message->payload));
    rk_message_encode(&second, &again);
    RK_ASSERT(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    rk_message_release(&again);
  }
  rk_buffer_free(&first);
  rk_buffer_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  rk_unpacker unpacker = {0};
  rk_message message;
  rk_error error = {0};
  if (rk_message_decode(&unpacker, bytes, size, &message, &error)) {
    check_round_trip(&unpacker, &message);
    rk_message_release(&message);
  } else {
    RK_ASSERT(error.message[0] && rk_is_utf8(error.message, strlen(error.message)));
  }
  rk_unpacker_free(&unpacker);
  return 0;
}
