/* Passes, tickets and new rooms, as roomkeep.run takes and returns them. See passage.h. */
#pragma once

#include "saves/postgres_batch.h"
#include "saves/request.h"

/* Appends the members that these add to the request, if any. */
void rk_pg_put_passage(rk_pg_batch *batch, const rk_store_request *request);
void rk_pg_read_passage(const cJSON *answer, rk_store_result *result);

/* Turns the bytes that came with the answer to RK_STORE_QUEUE into its `waiters`. */
void rk_pg_read_waiters(rk_store_result *result);
