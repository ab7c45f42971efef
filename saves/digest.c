#include "saves/digest.h"

#include <openssl/sha.h>

rk_digest rk_digest_take(rk_buffer *input) {
  rk_digest sum;
  SHA256(input->bytes, input->size, sum.bytes);
  rk_buffer_free(input);
  return sum;
}
