/* JSON in requests and responses, for both ports. */
#pragma once

#include "base/value.h"
#include "daemon/net/http.h"

void rk_answer_json(rk_exchange *exchange, rk_value value);

/* Gives the caller the JSON object in a request's body, or an empty one for no body. `fields` ends
 * with NULL, and names all that it may have. Returns false where it has responded with 400. */
bool rk_read_json_body(rk_exchange *exchange, const rk_buffer *body, const char *const *fields,
                       rk_value *object);
